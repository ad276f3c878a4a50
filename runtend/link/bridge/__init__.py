"""The link as an agent's host uses it: one link for many sessions, which the host's adapter speaks to."""
