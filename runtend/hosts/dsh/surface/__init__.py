"""Which tools and prompt sections a session's next request has."""
