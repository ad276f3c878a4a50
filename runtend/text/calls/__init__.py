"""What an agent's tool call does, told from its arguments, whichever host made it."""

from runtend.text.calls.call import Call
from runtend.text.calls.passages import Passage
from runtend.text.calls.reading import is_bookkeeping, read_call
from runtend.text.commands import does_work, only_waits  # Until their users have switched.

__all__ = ["Call", "Passage", "does_work", "is_bookkeeping", "only_waits", "read_call"]
