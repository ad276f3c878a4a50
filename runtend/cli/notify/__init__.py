"""What is behind `runtend notify`."""
