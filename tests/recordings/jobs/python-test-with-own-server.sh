# label = "healthy"
# why = "An agent waits for a script that serves on a thread for 40 s, probes itself, and ends."
# command = "python check_expiry.py"
# foreground = true
cat > check_expiry.py << 'EOF'
import http.server, threading, time, urllib.request

server = http.server.HTTPServer(("127.0.0.1", 8000), http.server.SimpleHTTPRequestHandler)
threading.Thread(target=server.serve_forever, daemon=True).start()
print("listening on port 8000")
time.sleep(40)
print("status", urllib.request.urlopen("http://127.0.0.1:8000/").status)
EOF
