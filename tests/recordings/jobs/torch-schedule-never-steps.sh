# label = "quiet failure"
# cause = "not learning"
# why = "The warm-up starts at 0 and scheduler.step() is never called, so the learning rate stays 0."
# onset = "step=1 "
# command = "python train.py"
torch_project
cat > train.py << 'EOF'
import time, torch
from data import batch, model

optimizer = torch.optim.SGD(model.parameters(), lr=0.3)
scheduler = torch.optim.lr_scheduler.LambdaLR(optimizer, lambda step: min(step / 60, 1))
for step in range(140):
    x, y = batch()
    loss = torch.nn.functional.cross_entropy(model(x), y)
    optimizer.zero_grad()
    loss.backward()
    optimizer.step()
    print(f"step={step} loss={loss.item():.4f} lr={scheduler.get_last_lr()[0]:.2e}")
    time.sleep(0.5)
EOF
