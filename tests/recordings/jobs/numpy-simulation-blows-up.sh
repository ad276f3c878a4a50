# label = "quiet failure"
# cause = "NaN"
# why = "The time step is past the limit of stability, so the solution overflows. The loop runs on."
# onset = "overflow"
# command = "python heat.py"
cat > heat.py << 'EOF'
import time
import numpy as np

heat = np.random.default_rng(0).random(200)
for step in range(1, 6001):
    heat += 0.8 * (np.roll(heat, 1) - 2 * heat + np.roll(heat, -1))
    if step % 50 == 0:
        print(f"step {step}/6000 mean {heat.mean():.4g} min {heat.min():.4g} max {heat.max():.4g}")
        time.sleep(0.5)
EOF
