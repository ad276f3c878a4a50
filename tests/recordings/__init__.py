"""Recordings of real programs, faulty and healthy, and what runtend says about each. README.md explains them."""
