"""What runs on the user's machine: it reads jobs, masks secrets, spools and sends events, and receives messages."""
