# label = "healthy"
# why = "A slow download that pauses once for 20 s, and completes."
# command = "curl -o dump.tar http://127.0.0.1:9000/dump.tar"
start_http_server << 'EOF'
response.setHeader("Content-Length", 20e6);
for (let part = 0; part < 200; part++)
    setTimeout(() => response.write(Buffer.alloc(1e5)), part * 400 + (part > 80 ? 20000 : 0));
EOF
