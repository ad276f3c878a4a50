"""The trial by which `runtend doctor` proves that a reminder reaches a model through the real host."""
