"""Reads a job's output and files, and turns them into events.

A `Pipe`, an `OutputFile` or a `LogFile` gets the bytes and gives them to its `Feed`. The feed makes redacted lines of
them, and puts events into the `Intake` that all readers of one watch share.
"""
