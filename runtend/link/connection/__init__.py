"""Which monitor to talk to, and how it is reached."""
