"""The short commands that `docker-compose.yml` runs beside the services."""
