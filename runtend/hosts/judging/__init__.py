"""Asks a host's own model to judge, by running the host's program."""
