"""An example host, which only `test_add_a_host.py` uses."""
