"""How well secrets are masked, and at what cost."""
