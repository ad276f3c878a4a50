"""What the tests share: a monitor on a fake clock, real processes, and stand-ins for outside services."""
