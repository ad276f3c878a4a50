# label = "quiet failure"
# cause = "NaN"
# why = "One batch has a blank row, which is divided by its norm. The weights are NaN from then on."
# onset = "nan"
# command = "python train.py"
torch_project
cat > train.py << 'EOF'
import time, torch
from data import batch, model

optimizer = torch.optim.SGD(model.parameters(), lr=0.5)
for step in range(120):
    x, y = batch()
    if step == 40:
        x[0] = 0
    loss = torch.nn.functional.cross_entropy(model(x / x.norm(dim=1, keepdim=True)), y)
    optimizer.zero_grad()
    loss.backward()
    optimizer.step()
    print(f"step {step} loss {loss.item():.4f}")
    time.sleep(0.5)
EOF
