"""What is behind `runtend status`."""
