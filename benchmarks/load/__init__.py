"""The monitor under load, as docker-compose.yml's services on this machine."""
