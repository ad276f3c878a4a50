"""What an exit status says about a signal."""

import signal

_SIGNAL_NAMES = {number.value: number.name for number in signal.Signals}
_SHELL_OFFSET = 128  # A shell reports a child's death by signal N as 128 + N.
_CRASHES = ("SIGKILL", "SIGSEGV", "SIGABRT", "SIGBUS")  # A user rarely sends these by hand.


def killing_signal(status: int) -> str | None:
    """Return the name of the signal. A negative status is minus the number of one, as `subprocess` has it."""
    if status < 0:
        return _SIGNAL_NAMES.get(-status)
    name = _SIGNAL_NAMES.get(status - _SHELL_OFFSET)
    if name in _CRASHES:
        return name
    return None
