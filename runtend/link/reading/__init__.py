"""Reads a job's output and files, and turns them into events."""
