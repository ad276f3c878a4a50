# label = "healthy"
# why = "Another deploy holds the lock while it compresses files for 70 s, and then this one runs."
# command = "bash deploy.sh"
flock deploy.lock python -c '
import os, time, zlib
for _ in range(350):
    zlib.compress(os.urandom(400_000))
    time.sleep(0.19)' &
cat > deploy.sh << 'EOF'
echo "taking the deploy lock"
flock deploy.lock echo "deployed"
EOF
