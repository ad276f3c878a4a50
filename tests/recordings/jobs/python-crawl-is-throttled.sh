# label = "quiet failure"
# cause = "slowdown"
# why = "After 80 requests, the server takes 25 times as long over each. Hours of work remain."
# onset = "page 80/"
# command = "python crawl.py"
# seconds = 240
start_http_server <<< 'setTimeout(() => response.end("ok"), count > 80 ? 10000 : 400);'
cat > crawl.py << 'EOF'
import urllib.request

for page in range(1, 2001):
    urllib.request.urlopen(f"http://127.0.0.1:9000/{page}").read()
    print(f"page {page}/2000")
EOF
