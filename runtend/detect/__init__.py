"""Pure decisions about jobs, sessions and lessons. Nothing here does I/O or reads a clock."""
