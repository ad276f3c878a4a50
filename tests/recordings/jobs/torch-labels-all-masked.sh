# label = "quiet failure"
# cause = "zero loss"
# why = "In the second shard every label is masked, so the loss is 0 and nothing is learnt."
# onset = "'loss': 0.0,"
# command = "python train.py"
torch_project
cat > train.py << 'EOF'
import time, torch
from data import batch, model

optimizer = torch.optim.SGD(model.parameters(), lr=0.1)
for step in range(120):
    x, y = batch()
    if step >= 40:
        y[:] = -100
    loss = torch.nn.functional.cross_entropy(model(x), y, reduction="none").mean()
    optimizer.zero_grad()
    loss.backward()
    optimizer.step()
    print({"loss": round(loss.item(), 4), "step": step})
    time.sleep(0.5)
EOF
