"""Supervised sessions that an agent starts, which only DSH can make."""
