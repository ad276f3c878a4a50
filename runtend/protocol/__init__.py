"""What the user's machine and the monitor share: events, messages, status and settings."""
