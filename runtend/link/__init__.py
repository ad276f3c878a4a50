"""The host side: tails, redacts, spools, sends and receives."""
