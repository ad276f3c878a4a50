"""The steps that a process takes before it begins its work."""
