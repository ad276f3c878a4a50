"""Recordings of real programs and agents' hosts, faulty and healthy, and what runtend says about each.

Each recording lies beside the script that makes it. `record.py` makes one anew, and `snapshot.txt` holds the messages.
"""
