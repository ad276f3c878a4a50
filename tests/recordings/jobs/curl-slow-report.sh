# label = "healthy"
# why = "The server takes 140 s over a report, and then sends it."
# command = "curl -sS http://127.0.0.1:9000/report"
# seconds = 200
start_http_server <<< 'setTimeout(() => response.end("{\"rows\": 1200}\n"), 140000);'
