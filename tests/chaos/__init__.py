"""`make chaos`: real processes under a seeded schedule of faults."""
