"""The supervisor's rules. Each looks at a bounded window, so the work does not grow with the session."""
