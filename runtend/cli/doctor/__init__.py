"""What `runtend doctor` checks."""
