"""The tools that an agent is given in every host: a file each, and a row in `registry.py`."""
