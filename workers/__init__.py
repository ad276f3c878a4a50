"""The monitor's processes. Start them with `python -P -m runtend.workers`."""
