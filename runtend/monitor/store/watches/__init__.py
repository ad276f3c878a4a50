"""What is kept of watches and sessions, and how they are found."""
