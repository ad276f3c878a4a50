"""Tests wait on conditions, never for a time."""

import time


def eventually(condition, timeout=40):
    """Return the condition's first true value."""
    deadline = time.monotonic() + timeout
    while True:
        value = condition()
        if value:
            return value
        assert time.monotonic() < deadline, "the condition never came true"
        time.sleep(0.03)
