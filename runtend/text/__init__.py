"""What text means, known once. Nothing here does I/O or knows of jobs and sessions."""
