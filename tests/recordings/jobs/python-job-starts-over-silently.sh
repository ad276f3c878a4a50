# label = "quiet failure"
# cause = "restart loop"
# why = "A lease of 12 s is too short for the work, so the worker drops it and begins again."
# onset = 12
# command = "python worker.py"
# seconds = 100
cat > worker.py << 'EOF'
import time

def reindex(deadline):
    for shard in range(1, 41):
        if time.monotonic() > deadline:
            return False
        time.sleep(1)
        print(f"reindexing {shard}/40")
    return True

while not reindex(deadline=time.monotonic() + 12):
    pass
EOF
