# label = "quiet failure"
# cause = "steps skipped"
# why = "From step 20, a penalty has an infinite gradient at 0, so the gradient scaler skips every step."
# onset = "step 20:"
# command = "python train.py"
torch_project
cat > train.py << 'EOF'
import time, torch
from data import batch, model

optimizer = torch.optim.SGD(model.parameters(), lr=0.1)
scaler = torch.amp.GradScaler("cpu", backoff_factor=0.9)
for step in range(120):
    x, y = batch()
    loss = torch.nn.functional.cross_entropy(model(x), y)
    if step >= 20:
        loss = loss + 0.01 * model[0](x).clamp(min=0).mul(0).sqrt().mean()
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
