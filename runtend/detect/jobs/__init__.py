"""What a watch knows about its job, and what follows from it."""
