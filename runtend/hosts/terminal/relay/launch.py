"""Starts a job as `env` would: with what our caller gave us, and nothing that Python or we have changed since."""

import errno
import os
import resource
import signal
import subprocess
import sys
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import NoReturn

_STANDARD = (0, 1, 2)
# Python ignores these before any code of ours runs, and keeps no record of how it found them.
_IGNORED_BY_PYTHON = {signal.SIGPIPE, signal.SIGXFSZ}
_CATCHABLE = signal.valid_signals() - {signal.SIGKILL, signal.SIGSTOP}
_COERCED_LOCALES = ("C.UTF-8", "C.utf8", "UTF-8")


class Launcher:
    """It notes how we were started, so it must be made before any file is opened or any handler is set."""

    def __init__(self) -> None:
        self._descriptors = _inherited_descriptors()
        self._blocked = signal.pthread_sigmask(signal.SIG_BLOCK, [])
        self.ignored = {number for number in _CATCHABLE - _IGNORED_BY_PYTHON if _is_ignored(number)}
        signal.signal(signal.SIGCHLD, signal.SIG_DFL)  # While it is ignored, the job's exit status is thrown away.
        if signal.SIGINT not in self.ignored:
            signal.signal(signal.SIGINT, signal.SIG_DFL)  # Ctrl-C before the job starts brings no traceback.
        _reserve_standard_descriptors()
        _undo_locale_coercion()

    def spawn(
        self, command: Sequence[str], outputs: Mapping[int, int], variables: Mapping[str, str]
    ) -> subprocess.Popen[bytes]:
        """Start the job as a child. It gets our own output wherever `outputs` has none."""

        def start(program: str, arguments: Sequence[str]) -> subprocess.Popen[bytes]:
            return subprocess.Popen(
                arguments,
                executable=program,
                stdout=outputs.get(1),
                stderr=outputs.get(2),
                env={**os.environ, **variables},
                close_fds=False,  # Process substitution and make's job server pass descriptors down.
                preexec_fn=self._restore_signals,
            )

        program = _find(command[0])
        try:
            job = start(program, command)
        except OSError as error:
            job = start("/bin/sh", _through_the_shell(program, command, error))
        for descriptor in self._descriptors - {1, 2}:
            let_go(descriptor)
        return job

    def become(self, command: Sequence[str]) -> NoReturn:
        """Replace this process with the job."""
        self._restore_signals()
        program = _find(command[0])
        try:
            os.execvp(program, list(command))
        except OSError as error:
            os.execv("/bin/sh", _through_the_shell(program, command, error))

    def _restore_signals(self) -> None:
        for number in _CATCHABLE:
            if number in self.ignored:
                signal.signal(number, signal.SIG_IGN)
            else:
                signal.signal(number, signal.SIG_DFL)
        signal.pthread_sigmask(signal.SIG_SETMASK, self._blocked)


def let_go(descriptor: int) -> None:
    """Close our copy, which would keep the other end from seeing that the job has closed its own."""
    os.close(descriptor)
    _reserve_standard_descriptors()


def end_as(status: int) -> NoReturn:
    """Exit as the job did. A negative status is minus the number of a signal, which our parent then sees too."""
    if status < 0:
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        with suppress(OSError):  # SIGKILL has no handler to reset.
            signal.signal(-status, signal.SIG_DFL)
        signal.pthread_sigmask(signal.SIG_UNBLOCK, [-status])
        os.kill(os.getpid(), -status)
    os._exit(status)


def _is_ignored(number: int) -> bool:
    return signal.getsignal(number) == signal.SIG_IGN


def _find(name: str) -> str:
    if not name:
        raise FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT), name)
    if "/" not in name:
        for folder in os.get_exec_path():
            path = os.path.join(folder or ".", name)
            if os.path.isfile(path) and os.access(path, os.X_OK):
                return path
    return name


def _through_the_shell(program: str, command: Sequence[str], error: OSError) -> list[str]:
    """Unlike Python's, the C library's `execvp` gives a script with no `#!` line to the shell."""
    if error.errno != errno.ENOEXEC:
        raise error
    return ["/bin/sh", program, *command[1:]]


def _inherited_descriptors() -> set[int]:
    found = set()
    with suppress(OSError):
        for descriptor in map(int, os.listdir("/dev/fd")):
            with suppress(OSError):  # The listing's own is closed by now.
                if os.get_inheritable(descriptor):
                    found.add(descriptor)
    return found


def _reserve_standard_descriptors() -> None:
    """Keep our files off the number of a closed stream. Writing to it still fails, and the job finds it closed."""
    null = os.open(os.devnull, os.O_RDONLY)
    while null in _STANDARD:
        null = os.open(os.devnull, os.O_RDONLY)
    os.close(null)


def _undo_locale_coercion() -> None:
    """In the C locale Python sets LC_CTYPE (PEP 538). The kernel still has the environment that we were given."""
    if os.environ.get("LC_CTYPE") not in _COERCED_LOCALES:
        return
    with suppress(Exception):
        given = _given_environment().get("LC_CTYPE")
        if given is None:
            del os.environ["LC_CTYPE"]
        else:
            os.environ["LC_CTYPE"] = given


def _given_environment() -> Mapping[str, str]:
    if sys.platform != "linux":
        import psutil  # The standard library cannot ask there.

        return psutil.Process().environ()
    with open("/proc/self/environ", "rb") as file:
        entries = [entry.partition("=") for entry in os.fsdecode(file.read()).split("\0")]
    return {name: value for name, _, value in entries}
