"""Lessons, and the index that finds them."""
