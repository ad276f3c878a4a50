"""Keeps the API from being overloaded: by one request, by one token, or by many links."""
