# label = "healthy"
# why = "The export takes 54 MB of a disk of 64 MB."
# command = "python export.py"
# seconds = 220
cat > export.py << 'EOF'
import os, time

with open("/srv/data/export.bin", "wb", buffering=0) as file:
    for part in range(1, 91):
        file.write(os.urandom(600_000))
        print(f"exported part {part}/90")
        time.sleep(2)
EOF
