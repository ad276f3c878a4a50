"""The server: its API, its dashboard, its store and its judges."""
