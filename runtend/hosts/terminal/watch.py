"""`runtend watch`: watch something that is already running."""

import shlex
import signal
import time
from contextlib import suppress

import psutil

from runtend.core.events import Ended
from runtend.errors import RuntendError
from runtend.hosts.terminal.job import Screen
from runtend.hosts.terminal.session import Options, Terminal
from runtend.link.process import ProcessId

PATIENCE_S = 15  # No job waits on us here, and the news of its end is what the user is waiting for.


def watch(pid: int | None, options: Options) -> None:
    """Returns when the process has ended, or on Ctrl-C. The process is never signalled."""
    process = ProcessId.of(pid) if pid else None
    if pid and not (process and process.find()):
        raise RuntendError(f"no process with id {pid} is running")
    terminal = Terminal(options, Screen(), process)
    terminal.watch.add_logs(options.logs)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    patience_s = PATIENCE_S
    try:
        terminal.announce()
        terminal.begin(_command(pid), pid, end_is_seen=False)
        while not terminal.watch.ended:
            time.sleep(0.1)
    except KeyboardInterrupt:
        terminal.link.end(Ended(watch=terminal.watch.id, at=time.time(), how="detached"))
        patience_s = 1
    terminal.leave(patience_s)


def _command(pid: int | None) -> str:
    with suppress(psutil.Error):
        return shlex.join(psutil.Process(pid).cmdline()) if pid else ""
    return ""
