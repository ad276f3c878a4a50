"""The link as an agent's host uses it: one process for many sessions, spoken to in JSON lines over stdio."""
