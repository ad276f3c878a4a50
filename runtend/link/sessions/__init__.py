"""What the link knows and does for an agent's session, whichever host runs it."""
