"""Gives the job each signal once.

The job shares our process group, so it already has any signal that was sent to the group, and a second Ctrl-C would
cost many a job its checkpoint. A witness in the group tells the two cases apart.
"""

import math
import os
import signal
import subprocess
import time
from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from subprocess import DEVNULL, PIPE

from runtend.hosts.terminal.relay.ready import ReadySet

_JOB_CONTROL = {signal.SIGKILL, signal.SIGSTOP, signal.SIGTSTP, signal.SIGTTIN, signal.SIGTTOU, signal.SIGCONT}
_OUR_OWN = {signal.SIGCHLD, signal.SIGPIPE, signal.SIGXFSZ, signal.SIGWINCH}
_FAULTS = {signal.SIGSEGV, signal.SIGBUS, signal.SIGFPE, signal.SIGILL, signal.SIGTRAP, signal.SIGSYS}
RELAYED = signal.valid_signals() - _JOB_CONTROL - _OUR_OWN - _FAULTS
_WITNESSED = RELAYED | {signal.SIGTSTP, signal.SIGCONT}
_KEYS = (signal.SIGINT, signal.SIGQUIT)
_ENDING = (*_KEYS, signal.SIGTERM, signal.SIGHUP)

SENDER_S = 0.05  # `pkill`, systemd and Slurm signal one process after another.
ANSWER_WITHIN_S = 2
STOPS_WITHIN_S = 5
# `read` fails both at the end of its input and when a signal wakes it.
_ANSWER_EACH_LINE = """
while woken=; do
  if read line; then
    echo .
  elif [ -z "$woken" ]; then
    exit
  fi
done"""


class Witness:
    """A shell that prints the number of each signal that it gets, and a dot for each line that it is given."""

    def __init__(self, command: Sequence[str]) -> None:
        traps = "".join(f"trap 'echo {number:d}; woken=1' {number:d}; " for number in _WITNESSED)
        # With the job's words as its own, it is also found by the `pkill -f` that finds both the job and us.
        self._shell = subprocess.Popen(
            ["/bin/sh", "-c", 'eval "$SCRIPT"', "sh", *command],
            env={"SCRIPT": traps + _ANSWER_EACH_LINE},
            cwd="/",
            stdin=PIPE,
            stdout=PIPE,
            stderr=DEVNULL,
            bufsize=0,
            preexec_fn=_default_signals,
        )
        self._seen: set[int] = set()

    @property
    def gone(self) -> bool:
        return self._shell.poll() is not None

    def saw(self, number: int) -> bool:
        """Return whether it has had that signal since `forget`. It may report two that came together as one."""
        time.sleep(SENDER_S)
        self._seen.update(int(word) for word in self._ask().split() if word.isdigit())
        return number in self._seen or self._shell.poll() == -number  # It may have had no traps yet.

    def forget(self) -> None:
        self._seen.clear()

    def close(self) -> None:
        self._shell.kill()
        self._shell.communicate()

    def _ask(self) -> bytes:
        assert self._shell.stdin
        assert self._shell.stdout
        answers = self._shell.stdout.fileno()
        said = b""
        with suppress(OSError):
            self._shell.stdin.write(b"\n")
            while b"." not in said and ReadySet.among([answers], [], ANSWER_WITHIN_S).readable:
                more = os.read(answers, 4096)
                if not more:
                    self._shell.wait()
                    break
                said += more
        return said


class Signals:
    def __init__(self, command: Sequence[str], ignored: Collection[int], resize: Callable[[], None]) -> None:
        """`ignored` are those that the job starts out ignoring, as under nohup. It may change its mind."""
        self.signalled = False  # The job was told to end, by anyone.
        self.interrupted = False  # It was told so by the keys of our terminal.
        self.impatient = False  # We were told to end after the job had.
        self._command = command
        self._ignored = ignored
        self._resize = resize
        self._arrived: list[int] = []
        self._handling = False
        self._told_to_stop_at = -math.inf
        self.woken, self._wake = os.pipe()  # It turns readable after any signal, so also when the job ends.
        os.set_blocking(self._wake, False)
        self._witness = Witness(command)

    def hold(self) -> None:
        """Block signals while the job is being started. `relay_to` lets them in again."""
        signal.pthread_sigmask(signal.SIG_BLOCK, RELAYED)

    def relay_to(self, job: subprocess.Popen[bytes]) -> None:
        self._job = job
        for number in _WITNESSED:
            signal.signal(number, self._on_signal)
        signal.signal(signal.SIGWINCH, self._on_resize)
        signal.signal(signal.SIGCHLD, lambda *_: None)
        signal.set_wakeup_fd(self._wake, warn_on_full_buffer=False)
        signal.pthread_sigmask(signal.SIG_UNBLOCK, [*_WITNESSED, signal.SIGWINCH, signal.SIGCHLD])
        signal.raise_signal(signal.SIGCHLD)  # The job may have ended already.

    def is_suspension(self, stopped_by: int) -> bool:
        """Return whether a shell waits to see us stop with the job. Anyone else who stops it continues only the job."""
        if time.monotonic() - self._told_to_stop_at < STOPS_WITHIN_S:
            return True
        return stopped_by == signal.SIGTSTP and _is_in_the_foreground()

    def suspend(self) -> None:
        self._told_to_stop_at = -math.inf
        signal.signal(signal.SIGTSTP, signal.SIG_DFL)
        signal.raise_signal(signal.SIGTSTP)
        signal.signal(signal.SIGTSTP, self._on_signal)

    def keep_a_witness(self) -> None:
        if self._witness.gone:
            with suppress(OSError):
                self._witness = Witness(self._command)

    def close(self) -> None:
        self._witness.close()
        signal.signal(signal.SIGTSTP, signal.SIG_DFL)

    def _on_signal(self, number: int, _: object) -> None:
        self._arrived.append(number)
        while self._arrived and not self._handling:  # Python calls one handler in the middle of another.
            self._handling = True
            while self._arrived:
                self._pass_on(self._arrived.pop(0))
            self._witness.forget()
            self._handling = False

    def _pass_on(self, number: int) -> None:
        is_ending = number in _ENDING and number not in self._ignored
        if self._job.returncode is not None:
            if is_ending:
                self.impatient = True
            return
        if is_ending:
            self.signalled = True
        if number == signal.SIGTSTP:
            self._told_to_stop_at = time.monotonic()
        if self._witness.saw(number):
            if is_ending and number in _KEYS and _is_in_the_foreground():
                self.interrupted = True
            self._follow_out_of_the_group(number)
        else:
            self._send(number)

    def _follow_out_of_the_group(self, number: int) -> None:
        """A job such as `timeout` makes itself a group's leader. In our place it would have led this group already."""
        with suppress(OSError):
            if os.getpgrp() == os.getpid() and os.getpgid(self._job.pid) == self._job.pid:
                os.killpg(self._job.pid, number)

    def _on_resize(self, number: int, _: object) -> None:
        self._resize()
        if self._job.returncode is None:
            self._send(number)  # It may have asked for the size before we passed it on.

    def _send(self, number: int) -> None:
        with suppress(OSError):  # A program such as `sudo` has become another user's.
            os.kill(self._job.pid, number)


def _default_signals() -> None:
    """Reset the witness's signals, since a shell cannot trap one that was ignored when it started."""
    for number in _WITNESSED:
        signal.signal(number, signal.SIG_DFL)
    signal.pthread_sigmask(signal.SIG_SETMASK, [])


def _is_in_the_foreground() -> bool:
    with suppress(OSError), open("/dev/tty", "rb", buffering=0) as terminal:
        return os.tcgetpgrp(terminal.fileno()) == os.getpgrp()
    return False
