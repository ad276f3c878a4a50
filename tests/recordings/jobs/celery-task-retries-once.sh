# label = "healthy"
# why = "A task fails, succeeds on its retry, and the worker is then idle."
# command = "celery -A tasks worker --concurrency 1 --loglevel info"
start_redis
cat > tasks.py << 'EOF'
import urllib.request
from celery import Celery

app = Celery(broker="redis://127.0.0.1")

@app.task(autoretry_for=[OSError], default_retry_delay=5)
def notify():
    return urllib.request.urlopen("http://127.0.0.1:9000/").status
EOF
start_http_server <<< 'response.statusCode = count > 1 ? 200 : 503; response.end();'
after 15 celery -A tasks call tasks.notify
