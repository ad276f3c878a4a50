"""A session's events, parsed once into what the rules read."""
