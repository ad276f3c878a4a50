# label = "healthy"
# why = "The force jumps once. The solver's steps shrink to pass that moment, and then grow again."
# command = "python slide.py"
cat > slide.py << 'EOF'
import time
import numpy as np
from scipy.integrate import RK45

solver = RK45(lambda t, speed: [np.sign(t - 1)], 0, [2.0], 3, max_step=0.04, rtol=1e-10, atol=1e-12)
while solver.status == "running":
    solver.step()
    print(f"t={solver.t:.6f} dt={solver.step_size:.3e}")
    time.sleep(0.4)
EOF
