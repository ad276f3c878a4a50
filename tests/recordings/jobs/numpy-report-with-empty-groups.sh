# label = "healthy"
# why = "Some regions have no orders, so their mean is NaN, with NumPy's warnings."
# command = "python report.py"
cat > report.py << 'EOF'
import time
import numpy as np

random = np.random.default_rng(0)
regions, totals = random.integers(0, 60, 70), random.gamma(2, 20, 70)
for region in range(60):
    orders = totals[regions == region]
    print(f"region {region}/60 orders {len(orders)} mean {orders.mean():.2f} std {orders.std():.2f}")
    time.sleep(0.7)
EOF
