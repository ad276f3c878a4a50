"""Errors that come back in session after session, and what fixed them."""
