# label = "quiet failure"
# cause = "full pipe"
# why = "The parent waits for a child whose output it never reads."
# onset = "listing files"
# command = "python package.py"
cat > package.py << 'EOF'
import subprocess

print("listing files")
child = subprocess.Popen(["find", "/usr/share"], stdout=subprocess.PIPE)
child.wait()
print(len(child.stdout.readlines()), "files")
EOF
