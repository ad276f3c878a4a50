"""Status in words, the same for a terminal, an agent and a page."""
