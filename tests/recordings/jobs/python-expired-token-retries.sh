# label = "quiet failure"
# cause = "retry loop"
# why = "The token expires after ten requests, and the client retries the 401 for ever."
# onset = "401"
# command = "python sync.py"
start_http_server <<< 'response.statusCode = count > 10 ? 401 : 200; response.end("[1, 2, 3]");'
cat > sync.py << 'EOF'
import logging, requests, time

logging.basicConfig(level=logging.INFO, format="%(levelname)s %(message)s")
page = 1
while page < 50:
    try:
        requests.get(f"http://127.0.0.1:9000/items?page={page}").raise_for_status()
        logging.info("synced page %d", page)
        page += 1
        time.sleep(1)
    except requests.HTTPError as error:
        logging.warning("%s, retrying in 4s", error)
        time.sleep(4)
EOF
