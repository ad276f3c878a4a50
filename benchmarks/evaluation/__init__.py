"""Scores the rules on the repository's recordings, or on a corpus of labelled logs and sessions."""
