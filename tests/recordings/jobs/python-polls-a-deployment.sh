# label = "healthy"
# why = "It prints the same status for over two minutes, until the deployment is ready."
# command = "python wait_for_deploy.py"
# seconds = 200
start_http_server <<< 'response.end(count < 70 ? "in progress" : "ready");'
cat > wait_for_deploy.py << 'EOF'
import requests, time

while True:
    status = requests.get("http://127.0.0.1:9000/deployments/41").text
    print("deployment 41:", status)
    if status == "ready":
        break
    time.sleep(2)
EOF
