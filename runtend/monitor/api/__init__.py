"""The HTTP API that links and commands talk to."""
