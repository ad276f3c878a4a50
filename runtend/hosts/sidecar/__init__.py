"""The adapter for a host that cannot load our code: an MCP server that follows the host's transcripts.

Such a host subclasses `Sidecar` and `HostSession` in its own folder.
"""
