"""What the threads of a job wait for, and where in their code they stand."""
