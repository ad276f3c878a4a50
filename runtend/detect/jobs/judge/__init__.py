"""When a model is asked about a job, what it is shown, and what its advice may do."""
