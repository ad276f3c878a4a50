# label = "healthy"
# why = "A worker is replaced after every five requests, as configured."
# command = "gunicorn --max-requests 5 --access-logfile - app:app"
# seconds = 100
cat > app.py << 'EOF'
def app(environ, start_response):
    start_response("200 OK", [])
    return [b"ok"]
EOF
after 8 sh -c 'while :; do curl -s http://127.0.0.1:8000/health; sleep 2; done'
