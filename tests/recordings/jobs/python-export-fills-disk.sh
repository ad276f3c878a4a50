# label = "quiet failure"
# cause = "disk filling"
# why = "The export needs 300 MB, and the disk has 64 MB. The recording ends shortly before it is full."
# onset = "exported"
# command = "python export.py"
# seconds = 190
cat > export.py << 'EOF'
import os, time

with open("/srv/data/export.bin", "wb", buffering=0) as file:
    for part in range(1, 501):
        file.write(os.urandom(600_000))
        print(f"exported part {part}/500")
        time.sleep(2)
EOF
