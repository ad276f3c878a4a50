# label = "healthy"
# why = "In half precision, the first steps overflow until the gradient scaler has come down."
# command = "python train.py"
torch_project
cat > train.py << 'EOF'
import time, torch
from data import batch, model

optimizer = torch.optim.SGD(model.parameters(), lr=0.1)
scaler = torch.amp.GradScaler("cpu", init_scale=2.0**32)
for step in range(120):
    x, y = batch()
    with torch.autocast("cpu", torch.float16):
        loss = torch.nn.functional.cross_entropy(model(x), y)
    optimizer.zero_grad()
    scale = scaler.get_scale()
    scaler.scale(loss).backward()
    scaler.step(optimizer)
    scaler.update()
    if scaler.get_scale() < scale:
        print(f"step {step}: gradient overflow, skipping the update")
    else:
        print(f"step {step}: loss {loss.item():.4f}")
    time.sleep(0.5)
EOF
