"""Text without what differs from one run to the next, so that it can be compared, counted and found again."""
