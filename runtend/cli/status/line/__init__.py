"""`runtend status --line`, which a prompt waits for. So it imports only quick parts of the standard library.

The monitor words the line. One on this machine is asked at once. Any other, or one that has hung, is asked by a process
in the background, which leaves the answer in a note for the next call.
"""

import os
import sys

from runtend.cli.status.line.address import find_address
from runtend.cli.status.line.asking import NO_ANSWER, ask_nearby
from runtend.cli.status.line.note import LineNote
from runtend.system.interpreter import module_command

WAIT_S = 0.25  # It takes a few milliseconds, but on a busy machine a late line is better than an old one.
WAIT_AFTER_A_HANG_S = 0.012
FRESH_S = 20  # A little over the interval at which tmux draws its status line.
NOT_YET = f"{NO_ANSWER} yet"
MAX_CHARS = 80
# tmux acts on `#`, zsh on `%`, and shells on `$`, `!`, backslashes and backquotes.
SAFE_SIGNS = " ,.:()_-/"


def print_line() -> None:
    try:
        words = _words()
    except (OSError, ValueError, LookupError, TypeError):  # A damaged file, say. A prompt is no place for an error.
        words = "unknown, try runtend doctor"
    safe = "".join(sign for sign in words if sign.isalnum() or sign in SAFE_SIGNS)
    try:
        os.write(1, f"runtend: {safe[:MAX_CHARS]}\n".encode())
    except OSError:  # Whoever asked has left.
        return


def _words() -> str:
    address = find_address()
    if not address:
        return "no monitor"

    note = LineNote(address)
    noted, age_s = note.read()
    if address.is_nearby:
        wait_s = WAIT_S
        if noted:  # A nearby monitor has a note only from when it hangs until it next answers in time.
            wait_s = WAIT_AFTER_A_HANG_S
        words = ask_nearby(address, wait_s)
        if words:
            note.delete()
            return words

    if not noted:
        noted = NOT_YET
        note.write(noted)
    if note.take_turn_to_ask():
        _ask_in_the_background()
    if noted.startswith(NO_ANSWER):
        return noted
    if address.is_nearby or age_s > FRESH_S:  # A nearby monitor has just failed to answer, so any note is in doubt.
        return _with_its_age(noted, age_s)
    return noted


def _with_its_age(words: str, age_s: float) -> str:
    from runtend.text.display import duration

    return f"{words}, as of {duration(max(age_s, 1))} ago"


def _ask_in_the_background() -> None:
    """Start the process with none of our files, since whoever reads our output waits for all who hold it."""
    command = module_command("runtend.cli.status.line")
    if sys.platform == "win32":
        from subprocess import CREATE_NO_WINDOW, DEVNULL, Popen

        Popen(command, stdin=DEVNULL, stdout=DEVNULL, stderr=DEVNULL, creationflags=CREATE_NO_WINDOW)
    else:  # To import `subprocess` would take a tenth of the time that we have.
        to_null = [(os.POSIX_SPAWN_OPEN, descriptor, os.devnull, os.O_RDWR, 0) for descriptor in range(3)]
        os.posix_spawn(command[0], command, os.environ, file_actions=to_null, setpgroup=0)
