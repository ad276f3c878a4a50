"""How the store reaches Redis and Celery."""
