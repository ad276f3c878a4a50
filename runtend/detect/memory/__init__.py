"""What fixed things: lessons, how they are found in a session, and how they are found again."""
