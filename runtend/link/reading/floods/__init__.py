"""Output that comes faster than it can be read: its newest part is read, and the rest is searched for faults."""
