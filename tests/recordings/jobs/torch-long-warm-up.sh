# label = "healthy"
# why = "The learning rate warms up from almost 0, so the loss stays at the level of guessing for a while."
# command = "python train.py"
torch_project
cat > train.py << 'EOF'
import time, torch
from data import batch, model

optimizer = torch.optim.SGD(model.parameters(), lr=0.3)
scheduler = torch.optim.lr_scheduler.LambdaLR(optimizer, lambda step: min(step / 100, 1) ** 3)
for step in range(140):
    x, y = batch()
    loss = torch.nn.functional.cross_entropy(model(x), y)
    optimizer.zero_grad()
    loss.backward()
    optimizer.step()
    print(f"step={step} loss={loss.item():.4f} lr={scheduler.get_last_lr()[0]:.2f}")
    scheduler.step()
    time.sleep(0.5)
EOF
