"""The whole monitor for one machine, with a Redis of its own."""
