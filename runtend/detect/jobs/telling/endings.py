"""What the end of a job, or of an incident, means."""

from dataclasses import dataclass

from runtend.protocol.events import Ended
from runtend.protocol.status import Outcome
from runtend.text.display import brief

AT_THE_KEYBOARD_S = 60  # Whoever started a job in a terminal this recently has seen it fail.


@dataclass(frozen=True)
class Ending:
    outcome: Outcome
    words: str  # Completes "the job …".

    @property
    def lost(self) -> bool:
        """Return whether the work may not have been done."""
        return self.outcome not in ("succeeded", "interrupted", "detached")


def ending(event: Ended) -> Ending:
    end = _by_status(event)
    if event.words:
        return Ending(end.outcome, brief(event.words, 240))
    return end


def _by_status(event: Ended) -> Ending:
    match event.how:
        case "interrupted" if event.signal == "SIGPIPE":
            return Ending("interrupted", "ended because the reader of its output left")
        case "interrupted":
            return Ending("interrupted", "was interrupted by its user")
        case "detached":
            return Ending("detached", "is no longer watched, and its end was not seen")
        case "stopped" if event.survivors:
            return Ending("stopped", f"was stopped by runtend, but {event.survivors} of its processes would not die")
        case "stopped":
            return Ending("stopped", "was stopped by runtend")
        case "abandoned":
            return Ending("abandoned", "is no longer watched: its link is gone, and its fate is unknown")
    return _by_itself(event)


def _by_itself(event: Ended) -> Ending:
    if event.signal == "SIGKILL" and event.out_of_memory:
        return Ending("killed", "was killed by SIGKILL, from the kernel's out-of-memory killer")
    if event.signal == "SIGKILL" and event.out_of_memory is False:  # It is None where the kernel does not say.
        return Ending("killed", "was killed by SIGKILL, not from the kernel's out-of-memory killer")
    if event.signal:
        return Ending("killed", f"was killed by {event.signal}")

    if event.out_of_memory:
        after = ", just after the kernel's out-of-memory killer had struck"
    else:
        after = ""
    if event.exit_code is None:
        return _vanished(event.confirmed, after)
    if event.exit_code:
        return Ending("failed", f"failed with exit status {event.exit_code}{after}")
    if event.confirmed is False:
        return Ending("unconfirmed", "ended, unconfirmed: exit status 0, but the success pattern was not seen")
    return Ending("succeeded", "ended with exit status 0")


def _vanished(confirmed: bool | None, after: str) -> Ending:
    words = f"ended, exit status unknown{after}"
    if confirmed is None:
        return Ending("unknown", words)
    if confirmed:
        return Ending("succeeded", f"{words}; the success pattern was seen")
    return Ending("unconfirmed", f"{words}; the success pattern was not seen")
