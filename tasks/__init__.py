"""Celery tasks, one to a file. Each loads, decides, commits and schedules, and is safe to run twice."""
