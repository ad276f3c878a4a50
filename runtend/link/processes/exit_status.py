"""What an exit status says about a signal."""

import signal

_SIGNALS = {number.value: number.name for number in signal.Signals}
# A shell reports a child's death by signal N as 128 + N. These are the ones that no user sends by hand.
_CRASHES = {128 + number for number, name in _SIGNALS.items() if name in ("SIGKILL", "SIGSEGV", "SIGABRT", "SIGBUS")}


def killing_signal(status: int) -> str | None:
    """A negative status is minus the number of a signal, as `subprocess` has it."""
    if status < 0 or status in _CRASHES:
        return _SIGNALS.get(-status if status < 0 else status - 128)
    return None
