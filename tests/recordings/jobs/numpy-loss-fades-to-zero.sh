# label = "healthy"
# why = "A noiseless regression converges, so its loss is printed as 0.0000."
# command = "python fit.py"
cat > fit.py << 'EOF'
import time
import numpy as np

random = np.random.default_rng(0)
x = random.normal(size=(200, 5))
y = x @ random.normal(size=5)
weights = np.zeros(5)
for step in range(120):
    error = x @ weights - y
    weights -= 0.1 * x.T @ error / len(x)
    print(f"step={step} loss={np.mean(error**2):.4f}")
    time.sleep(0.5)
EOF
