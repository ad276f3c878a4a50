"""How hosts say that a command has not ended, that they stopped waiting for it, or that it is over."""

import re

_STILL_RUNNING = "still running"
_IN_BACKGROUND = "(?:running in|moved to) (?:the )?background"

_GOES_ON = re.compile(
    rf"(?i)\b{_IN_BACKGROUND}|{_STILL_RUNNING}"  # Claude Code and DSH say these.
    r"|running with session id"  # Codex says this.
)
# OpenHands writes these notes.
_NOTE_ON_A_SCREEN = re.compile(
    r"(?i)(?:\[|.*\bprevious command\b)"  # The host's note is in brackets, or speaks of the command.
    rf".*\b(?:{_STILL_RUNNING}|no new output)"  # `[The command has no new output after 30 seconds.]`
)
_STOPPED_WAITING = re.compile(
    r"(?i)command timed out|did not complete within"  # Claude Code says these.
    rf"|\[timed out after|\[{_STILL_RUNNING} after"  # DSH says these.
)
_KEPT_IN_BACKGROUND = re.compile(f"(?i){_IN_BACKGROUND}")
_OVER = re.compile(
    r"status\W{1,3}(?:completed|failed|killed)"  # `[status: completed, exit code: 1]`
    r"|no such process|unknown (?:job|process)"
)


def says_it_goes_on(output: str) -> bool:
    """Return whether anything in the output says that the command has not ended.

    This is the loosest reading, for where a command must not be taken for a success.
    """
    return bool(_GOES_ON.search(output))


def is_still_running_note(line: str) -> bool:
    """Return whether a line of a terminal's screen is the host's own note that the command still holds it."""
    return bool(_NOTE_ON_A_SCREEN.match(line))


def says_host_stopped_waiting(output: str) -> bool:
    """Return whether the host's time limit ended the call. The command may have been killed, or left to run."""
    return bool(_STOPPED_WAITING.search(output))


def says_it_is_in_background(output: str) -> bool:
    return bool(_KEPT_IN_BACKGROUND.search(output))


def says_it_is_over(output: str) -> bool:
    """Return whether the answer to a poll says that the job has ended."""
    return bool(_OVER.search(output.lower()))
