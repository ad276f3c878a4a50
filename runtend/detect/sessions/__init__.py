"""What is known about an agent's session, and what follows from it."""
