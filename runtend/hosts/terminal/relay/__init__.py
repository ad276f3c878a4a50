"""The process of `runtend run`: it starts the job, passes its output on, and gives a link beside it a copy.

The job depends on this package and on nothing else of ours. So it decides nothing, never waits for the link while the
job runs, and imports only quick parts of the standard library. Start with `posix.run`, which has the steps in order.
"""
