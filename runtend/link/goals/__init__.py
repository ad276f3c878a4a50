"""Finds what someone waits for a job to reach: a line in its output, or a port that it listens on."""
