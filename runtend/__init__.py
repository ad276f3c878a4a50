"""A monitor for AI coding agents and their jobs. The public surface is the CLI and the HTTP API."""

__version__ = "0.3.0"
