"""A job's processes: which they are, what they use, what they wait for and which files they write.

`Tree` knows which processes are the job's. `ProcessMeter` takes one sample of them, and `Sampler` sends samples for
a watch.
"""
