# label = "healthy"
# why = "Two requests in five are refused with 429, and each page gets through after its retries."
# command = "python sync.py"
start_http_server <<< 'response.statusCode = count % 5 > 2 ? 429 : 200; response.end("[1, 2, 3]");'
cat > sync.py << 'EOF'
import logging, requests, time

logging.basicConfig(level=logging.INFO, format="%(levelname)s %(message)s")
page = 1
while page < 30:
    try:
        requests.get(f"http://127.0.0.1:9000/items?page={page}").raise_for_status()
        logging.info("synced page %d", page)
        page += 1
        time.sleep(1)
    except requests.HTTPError as error:
        logging.warning("%s, retrying in 4s", error)
        time.sleep(4)
EOF
