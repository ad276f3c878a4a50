"""Celery tasks, one per file: load, call the core, commit, schedule. Each is safe to run twice."""
