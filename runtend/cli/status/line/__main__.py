"""Asks the monitor in the background, and leaves its answer for the next `status --line`."""

from runtend.cli.status.line.address import find_address
from runtend.cli.status.line.asking import ask_patiently
from runtend.cli.status.line.note import LineNote

address = find_address()
if address:
    LineNote(address).write(ask_patiently(address))
