"""One resident MCP server per session, for hosts that have hooks and a transcript but no plugin API to live in."""
