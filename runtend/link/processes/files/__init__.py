"""The logs and metric files that a job writes, and that nobody has named."""
