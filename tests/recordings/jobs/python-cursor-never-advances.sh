# label = "quiet failure"
# cause = "endless loop"
# why = "The client sends the cursor under the wrong name, so it fetches the first page for ever."
# onset = "fetched"
# command = "python export.py"
# seconds = 200
start_http_server << 'EOF'
const cursor = Number(new URL(request.url, "http://localhost").searchParams.get("cursor"));
setTimeout(() => response.end(JSON.stringify({ next: cursor + 100, total: 2000 })), 1500);
EOF
cat > export.py << 'EOF'
import requests

cursor = 0
while True:
    page = requests.get("http://127.0.0.1:9000/users", params={"after": cursor}).json()
    cursor = page["next"]
    print(f"fetched {cursor}/{page['total']} users")
    if cursor >= page["total"]:
        break
EOF
