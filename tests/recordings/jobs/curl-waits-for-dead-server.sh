# label = "quiet failure"
# cause = "retry loop"
# why = "The script waits for a server on the wrong port."
# onset = "curl: (7)"
# command = "bash smoke.sh"
start_http_server <<< 'response.end("ok\n");'
cat > smoke.sh << 'EOF'
until curl -fsS http://127.0.0.1:9001/health; do sleep 3; done
echo "smoke test passed"
EOF
