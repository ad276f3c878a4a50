"""What is told of a job: its incidents, its notices and how it ended."""
