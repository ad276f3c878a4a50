# label = "quiet failure"
# cause = "stalled transfer"
# why = "The server stops sending after 10 s, and keeps the connection open."
# onset = 10
# command = "curl -o dump.tar http://127.0.0.1:9000/dump.tar"
start_http_server << 'EOF'
response.setHeader("Content-Length", 20e6);
for (let part = 0; part < 40; part++) setTimeout(() => response.write(Buffer.alloc(1e5)), part * 250);
EOF
