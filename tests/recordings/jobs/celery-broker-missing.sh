# label = "quiet failure"
# cause = "retry loop"
# why = "Redis was never started, so the worker retries and runs no task."
# onset = "Cannot connect"
# command = "celery -A tasks worker --concurrency 1"
# seconds = 400
printf 'from celery import Celery\n\napp = Celery(broker="redis://127.0.0.1")\n' > tasks.py
