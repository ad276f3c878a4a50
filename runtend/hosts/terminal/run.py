"""`runtend run`: start a job and watch it."""

import os
import shlex
import signal
import sqlite3
import time
from collections.abc import Sequence
from contextlib import suppress

from runtend.core.events import Ended
from runtend.core.jobs.commands import hands_off
from runtend.core.text import printable
from runtend.errors import SettingsError
from runtend.hosts.terminal.job import Job, Screen
from runtend.hosts.terminal.session import LeftOutError, Options, Terminal, refuse_remote_stop
from runtend.link.stopper import MARK_VARIABLE
from runtend.link.surroundings import surrounding_session

PATIENCE_S = 1.4  # With the time to drain the output and to exit, under the 2 s that we may outlive a job.
DISK_ERRORS = (OSError, sqlite3.Error)

_SIGNALS = {number.value: number.name for number in signal.Signals}
# A shell reports a child's death by signal N as 128 + N. These are the ones that no user sends by hand.
_CRASHES = {128 + number for number, name in _SIGNALS.items() if name in ("SIGKILL", "SIGSEGV", "SIGABRT", "SIGBUS")}


def run(command: Sequence[str], options: Options) -> int:
    """The job's exit status, or minus the number of the signal that ended it."""
    refuse_remote_stop(shlex.join(command), options)
    screen = Screen()
    try:
        terminal = Terminal(options, screen)
    except DISK_ERRORS as error:
        screen.show(f"[runtend] notice: the job runs unwatched, because no spool can be written: {error}")
        return _run_alone(command, screen)
    except (LeftOutError, SettingsError) as reason:
        if isinstance(reason, SettingsError) and not surrounding_session():
            raise  # A person can mend a setting before the job starts. An agent should not have to.
        screen.show(f"runtend: the job runs unwatched ({reason})")
        return _run_alone(command, screen)

    terminal.watch.add_logs(options.logs, before_job=True)
    job = Job(screen, tap=lambda name: terminal.watch.add_pipe(name).write)
    terminal.announce()
    if tool := hands_off(shlex.join(command)):
        screen.show(f"runtend: `{tool}` only hands the work on, which leaves it unwatched; see `runtend watch --log`")
    try:
        pid = job.start(command, {MARK_VARIABLE: terminal.watch.id} if options.allow_stop else {})
    except OSError as error:
        terminal.link.close()
        return _cannot_start(command, error, screen)

    try:
        terminal.begin(shlex.join(command), pid, end_is_seen=True)
    except DISK_ERRORS as error:
        terminal.notify(f"the job runs unwatched, because the spool cannot be written: {error}")
    status = job.wait()
    with suppress(*DISK_ERRORS):
        terminal.leave(_ending(terminal.watch.id, status, job.signals.interrupted), PATIENCE_S)
    return status


def _ending(watch: str, status: int, interrupted: bool) -> Ended:
    name = _SIGNALS.get(-status if status < 0 else status - 128) if status < 0 or status in _CRASHES else None
    # Whoever pressed Ctrl-C, or closed the pipe, knows why the job ended.
    by_user = status != 0 and (interrupted or name == "SIGPIPE")
    return Ended(
        watch=watch,
        at=time.time(),
        how="interrupted" if by_user else "exited",
        exit_code=status if status >= 0 else None,
        signal=name,
    )


def _run_alone(command: Sequence[str], screen: Screen) -> int:
    try:
        os.execvp(command[0], list(command))
    except OSError as error:
        return _cannot_start(command, error, screen)


def _cannot_start(command: Sequence[str], error: OSError, screen: Screen) -> int:
    missing = isinstance(error, FileNotFoundError)
    screen.show(f"runtend: {printable(command[0])}: {'command not found' if missing else error.strerror}")
    return 127 if missing else 126
