# label = "crash"
# cause = "collective timed out"
# why = "One rank has fewer batches and goes off to evaluate, so the other's all_reduce times out."
# onset = "step 19 "
# command = "torchrun --nproc-per-node 2 --master-addr 127.0.0.1 train.py"
cat > train.py << 'EOF'
import datetime, time, torch
import torch.distributed as dist

dist.init_process_group("gloo", timeout=datetime.timedelta(seconds=30))
for step in range(40 - 20 * dist.get_rank()):
    loss = torch.rand(1) / (step + 1)
    dist.all_reduce(loss)
    if dist.get_rank() == 0:
        print(f"step {step} loss {loss.item():.4f}")
    time.sleep(0.5)
time.sleep(100)
EOF
