"""Takes events to the monitor through a spool on disk, and brings messages back."""
