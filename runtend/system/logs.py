"""Where the links, the commands and the local monitor log.

Nothing is opened, and nothing slow is imported, until there is a first record. No record ever goes to standard output
or standard error, which belong to a job or a host.
"""

import logging
import os
import re
import sys
import threading
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from types import TracebackType
from typing import TYPE_CHECKING

from runtend import __version__
from runtend.errors import RuntendError
from runtend.system.switches import is_switched_on

if TYPE_CHECKING:
    from runtend.system.home import Home

log = logging.getLogger(__name__)

DEBUG_VARIABLE = "RUNTEND_DEBUG"
REPEAT_AFTER_S = 60
MAX_RECORD_CHARS = 16_000
# pydantic quotes what it could not read, which may be a job's output or a prompt.
_QUOTED_INPUT = re.compile(r"input_value=.*, (?=input_type=)")


def is_debugging() -> bool:
    return is_switched_on(DEBUG_VARIABLE)


def link_log(home: "Home") -> Path:
    """Return the file that all of this machine's links and commands log to."""
    return home.machine / "logs" / "link.log"


def monitor_log(home: "Home") -> Path:
    return home.machine / "monitor" / "monitor.log"


def describe_logs(home: "Home", *, local_monitor: bool) -> str:
    """Return a line that tells a person where the logs are."""
    places = str(link_log(home))
    if local_monitor:
        places += f" and {monitor_log(home)}"
    if is_debugging():
        return f"{places}; {DEBUG_VARIABLE} is set, so they have every detail"
    return f"{places}; set {DEBUG_VARIABLE}=1 for more detail"


def start_link_log(role: str) -> None:
    """Send this process's warnings and errors to the links' log. `role` is what it is, such as `run` or `sidecar`."""
    _start(FileHandler(role, link_log), usual_level=logging.WARNING)


def start_monitor_log() -> None:
    """Send this process's records to the local monitor's log."""
    _start(FileHandler("monitor", monitor_log), usual_level=logging.INFO)


def _start(handler: logging.Handler, usual_level: int) -> None:
    logging.getLogger().addHandler(handler)
    logging.captureWarnings(True)
    # Libraries stay at their warnings, since their details include what is sent and received.
    if is_debugging():
        logging.getLogger("runtend").setLevel(logging.DEBUG)
    else:
        logging.getLogger("runtend").setLevel(usual_level)

    threading.excepthook = _log_failed_thread
    sys.excepthook = _log_crash
    if is_debugging():
        _log_start()


def _log_start() -> None:
    from runtend.system.home import Home

    with suppress(RuntendError, OSError):  # A record does not make the home, and this may be its first use.
        Home.from_environment().root.mkdir(parents=True, exist_ok=True)
    log.debug("runtend %s starts, with Python %s on %s", __version__, sys.version.split()[0], sys.platform)


def _log_failed_thread(failure: threading.ExceptHookArgs) -> None:
    if failure.exc_type is not SystemExit:
        log.error("a thread has died", exc_info=failure.exc_value)


def _log_crash(kind: type[BaseException], error: BaseException, traceback: TracebackType | None) -> None:
    if isinstance(error, Exception):
        log.critical("the process has crashed", exc_info=error)
    sys.__excepthook__(kind, error, traceback)  # Whoever started the process is still told why it ended.


class Repeats(logging.Filter):
    """Lets each warning or error through once a minute, so that an outage does not fill the disk as well."""

    def __init__(self) -> None:
        super().__init__()
        self._since = 0.0
        self._said: set[tuple[str, str]] = set()

    def filter(self, record: logging.LogRecord) -> bool:
        if record.levelno < logging.WARNING:
            return True
        if abs(record.created - self._since) >= REPEAT_AFTER_S:
            self._since = record.created
            self._said = set()

        gist = _gist(record)
        if gist in self._said:
            return False
        self._said.add(gist)
        return True


def _gist(record: logging.LogRecord) -> tuple[str, str]:
    if record.name == "celery.app.trace":  # Celery's reports of a failed task differ only by the task's id.
        words = str(record.msg)
    else:
        words = record.getMessage()
    if record.exc_info:
        return words, repr(record.exc_info[1])
    return words, ""


class FileHandler(logging.Handler):
    """Writes each record, with its secrets masked, to a log in the home. A record that cannot be written is lost."""

    def __init__(self, role: str, path_in: "Callable[[Home], Path]") -> None:
        super().__init__()
        self._path_in = path_in
        self._patterns: Sequence[str] = ()
        self.setFormatter(logging.Formatter(f"%(asctime)s %(levelname)s {role}[%(process)d] %(name)s: %(message)s"))
        self.addFilter(Repeats())

    def handle(self, record: logging.LogRecord) -> bool:
        with suppress(Exception):  # There is nowhere left to say it. Python itself would use standard error.
            return bool(super().handle(record))
        return False

    def emit(self, record: logging.LogRecord) -> None:
        from runtend.system.log_file import RotatedLog

        if not self._home.root.exists():  # It has been deleted, and must not come back.
            return
        path = self._path_in(self._home)
        self._home.folder(path.parent.name)

        text = self.format(record)
        if hasattr(record, "fields"):  # The monitor's details, which a team's log has as JSON.
            text += f" {record.fields}"
        RotatedLog(path).append(f"{self._masked(text)}\n")

    @cached_property
    def _home(self) -> "Home":
        from runtend.system.home import Home

        return Home.from_environment()

    def _masked(self, text: str) -> str:
        from runtend.system.settings_file import load_settings
        from runtend.text.display import clip, printable
        from runtend.text.secrets import Redactor

        with suppress(RuntendError):  # While the settings are broken, the user's last patterns stand.
            self._patterns = load_settings(self._home).redact.patterns
        masked = Redactor(self._patterns, os.environ).text(_QUOTED_INPUT.sub("", text))
        # Further lines are indented, so that no text can pass for a record of its own.
        return "\n    ".join(printable(line) for line in clip(masked, MAX_RECORD_CHARS).splitlines())
