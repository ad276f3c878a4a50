"""Jobs that run elsewhere than under us: in Slurm, or in a container."""
