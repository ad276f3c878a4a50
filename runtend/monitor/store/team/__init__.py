"""Members, with their tokens and their choices."""
