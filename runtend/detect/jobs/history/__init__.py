"""What the earlier runs of a job looked like."""
