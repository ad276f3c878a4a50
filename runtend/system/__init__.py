"""What both the link and the monitor need of the machine that they run on."""
