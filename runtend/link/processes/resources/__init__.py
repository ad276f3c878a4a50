"""What a job uses of the machine, and how much of it is left."""
