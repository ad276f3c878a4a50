"""What links write down about this machine's jobs and sessions, for commands that must not depend on a monitor."""
