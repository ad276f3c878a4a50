# label = "healthy"
# why = "The script waits for a server that comes up after 30 s."
# command = "bash smoke.sh"
after 30 python -m http.server --bind 127.0.0.1 9001
echo ok > health
cat > smoke.sh << 'EOF'
until curl -fsS http://127.0.0.1:9001/health; do sleep 3; done
echo "smoke test passed"
EOF
