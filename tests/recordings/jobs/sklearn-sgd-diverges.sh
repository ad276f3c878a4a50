# label = "quiet failure"
# cause = "divergence"
# why = "A warm-up takes the learning rate far too high, and the loss grows to 1e20 and more."
# onset = "epoch 30 "
# command = "python fit.py"
cat > fit.py << 'EOF'
import time
from sklearn.datasets import make_regression
from sklearn.linear_model import SGDRegressor
from sklearn.metrics import mean_squared_error

x, y = make_regression(200, 20, noise=20, random_state=0)
model = SGDRegressor(learning_rate="constant", random_state=0)
for epoch in range(100):
    model.set_params(eta0=min(0.0005 * 1.2**epoch, 0.3)).partial_fit(x, y)
    print(f"epoch {epoch} loss={mean_squared_error(y, model.predict(x)):.4g}")
    time.sleep(0.6)
EOF
