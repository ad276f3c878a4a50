"""What the output of a program or a tool means."""
