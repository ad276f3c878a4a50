# label = "quiet failure"
# cause = "time step collapsed"
# why = "Dry friction makes the force jump at rest, so the solver's steps shrink to nothing and time stands still."
# onset = "t=1.000000"
# command = "python slide.py"
# seconds = 80
cat > slide.py << 'EOF'
import time
import numpy as np
from scipy.integrate import RK45

solver = RK45(lambda t, speed: -np.sign(speed), 0, [1.0], 10, max_step=0.04, rtol=1e-10, atol=1e-12)
while solver.status == "running":
    solver.step()
    print(f"t={solver.t:.6f} dt={solver.step_size:.3e}")
    time.sleep(0.4)
EOF
