"""What is behind `runtend memory`."""
