"""Recordings of real programs and agents' hosts, faulty and healthy, and what runtend says about each.

Each recording lies beside the script that makes it. `record.py` makes one anew, and `snapshot.txt` holds the messages.
Those of the cases that are set aside are in `set-aside.txt`, which nobody who changes the rules should read.
"""
