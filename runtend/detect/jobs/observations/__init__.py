"""A job's text, parsed once into what the rules read."""
