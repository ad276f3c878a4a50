# label = "healthy"
# why = "The same bar runs from start to end six times, once for each table."
# command = "python reindex.py"
cat > reindex.py << 'EOF'
import time
from tqdm import trange

for table in range(6):
    for shard in trange(12, desc="reindexing"):
        time.sleep(1)
EOF
