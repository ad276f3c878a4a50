"""A plain terminal as the host: `runtend run` and `runtend watch`."""
