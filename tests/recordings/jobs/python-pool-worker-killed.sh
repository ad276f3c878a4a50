# label = "quiet failure"
# cause = "lost task"
# why = "A pool worker crashes in C code. multiprocessing replaces it, and waits for its result for ever."
# onset = "11/40"
# command = "python thumbnails.py"
# seconds = 720
cat > thumbnails.py << 'EOF'
import ctypes, multiprocessing, time
from tqdm import tqdm

def resize(number):
    time.sleep(1)
    if number == 11:
        ctypes.string_at(0)

with multiprocessing.Pool(1) as pool:
    for _ in tqdm(pool.imap(resize, range(40)), total=40):
        pass
EOF
