"""The tools that only DSH has: a file each, and a row in `registry.py`. The plugin's tools.js has their other half."""
