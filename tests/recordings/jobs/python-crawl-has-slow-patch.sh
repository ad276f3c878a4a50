# label = "healthy"
# why = "Five requests take 25 times as long as the others, and then the pace is back."
# command = "python crawl.py"
start_http_server <<< 'setTimeout(() => response.end("ok"), count > 80 && count <= 85 ? 10000 : 400);'
cat > crawl.py << 'EOF'
import urllib.request

for page in range(1, 121):
    urllib.request.urlopen(f"http://127.0.0.1:9000/{page}").read()
    print(f"page {page}/120")
EOF
