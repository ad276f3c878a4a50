# label = "healthy"
# why = "One batch is badly scaled, so the loss spikes once. The best loss starts as inf."
# command = "python train.py"
torch_project
cat > train.py << 'EOF'
import time, torch
from data import batch, model

optimizer = torch.optim.Adam(model.parameters(), lr=0.01)
best = float("inf")
for step in range(120):
    x, y = batch()
    if step == 40:
        x *= -20
    loss = torch.nn.functional.cross_entropy(model(x), y)
    optimizer.zero_grad()
    loss.backward()
    optimizer.step()
    print(f"step {step} loss {loss.item():.4f} best_loss {best:.4f}")
    best = min(best, loss.item())
    time.sleep(0.5)
EOF
