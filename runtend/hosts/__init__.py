"""One folder per adapter."""
