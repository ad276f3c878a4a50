# label = "healthy"
# why = "Each of three fits starts again from a high loss, and warns that it has not converged."
# command = "python sweep.py"
cat > sweep.py << 'EOF'
import time
from sklearn.datasets import load_digits
from sklearn.neural_network import MLPClassifier

x, y = load_digits(return_X_y=True)
for width in (16, 32, 64):
    model = MLPClassifier([width], max_iter=45, verbose=True, random_state=0).fit(x, y)
    print(f"width={width} accuracy={model.score(x, y):.3f}")
    time.sleep(15)
EOF
