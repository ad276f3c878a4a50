"""The truth behind a filter. The tap leaves a check's whole output in a `drop_box`, and the `examiner` reads it."""
