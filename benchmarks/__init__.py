"""What runtend costs, and how well it detects. `make bench` and `make eval` run these."""
