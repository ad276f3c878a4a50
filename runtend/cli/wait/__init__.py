"""What `runtend wait` does: it asks the monitor how the job is, and looks for the line or the port itself."""
