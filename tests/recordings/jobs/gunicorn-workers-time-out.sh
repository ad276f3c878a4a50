# label = "quiet failure"
# cause = "restart loop"
# why = "Each request waits for a backend that never answers, so each worker is killed and replaced. Nothing is served."
# onset = "WORKER TIMEOUT"
# command = "gunicorn --timeout 15 app:app"
start_http_server <<< ''
cat > app.py << 'EOF'
import urllib.request

def app(environ, start_response):
    body = urllib.request.urlopen("http://127.0.0.1:9000/prices").read()
    start_response("200 OK", [])
    return [body]
EOF
after 5 sh -c 'while true; do curl --silent http://127.0.0.1:8000/; sleep 1; done'
