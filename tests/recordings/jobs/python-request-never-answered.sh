# label = "quiet failure"
# cause = "request with no timeout"
# why = "The server never answers the ninth request, and the client has set no timeout."
# onset = "page 8"
# command = "python sync.py"
# seconds = 720
start_http_server <<< 'if (count < 9) setTimeout(() => response.end("[1, 2, 3]"), 700);'
cat > sync.py << 'EOF'
import requests

for page in range(1, 30):
    items = requests.get(f"http://127.0.0.1:9000/items?page={page}").json()
    print(f"page {page}: {len(items)} items")
EOF
