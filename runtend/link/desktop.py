"""The person's own computer: its notifications, and whether it may sleep."""

import logging
import os
import shutil
import subprocess
import sys
from contextlib import ExitStack, suppress
from html import escape
from pathlib import Path
from typing import BinaryIO

import psutil

from runtend.protocol.settings import LinkSettings
from runtend.system.home import Home
from runtend.text.display import brief

if sys.platform != "win32":
    import fcntl

log = logging.getLogger(__name__)

MAX_CHARS = 240
# On Linux, the first two say that there is a desktop, and `notify-send` finds it by the others.
DESKTOP_VARIABLES = ("DISPLAY", "WAYLAND_DISPLAY", "DBUS_SESSION_BUS_ADDRESS", "XDG_RUNTIME_DIR")
_BANNER = 'display notification (item 1 of argv) with title "runtend"'
# macOS drops a banner in silence unless Script Editor may notify, and tells nobody whether it may. An alert needs no
# permission. So one opens beside a banner, until the person answers that they have seen one.
_SAW_IT = "I Saw the Banner"
_ALERT = (
    'return button returned of (display alert "runtend" message ((item 1 of argv) & return & return & (item 2 of argv))'
    f' buttons {{"{_SAW_IT}", "OK"}} default button "OK" giving up after 86400)'
)
_HOW_TO_ALLOW = (
    'macOS shows banners only once Script Editor may notify. To be asked, run `display notification "hi"` in that app'
)
_POWERSHELL = (
    "Add-Type -AssemblyName System.Windows.Forms, System.Drawing; $n = New-Object Windows.Forms.NotifyIcon; "
    "$n.Icon = [Drawing.SystemIcons]::Information; $n.Visible = $true; "
    "$n.ShowBalloonTip(8000, 'runtend', $env:RUNTEND_TEXT, 'Info'); Start-Sleep 8; $n.Dispose()"
)


def notifier(line: str = "", *, with_alert: bool = False) -> list[str] | None:
    """Return the command that shows a notification here. The text is never a part of a script."""
    if sys.platform == "darwin":
        script = ["on run argv", _BANNER, "end run"]
        if with_alert:
            script.insert(-1, _ALERT)
        command = ["osascript"]
        for statement in script:
            command += ["-e", statement]
        command += [line, f"{_HOW_TO_ALLOW}."]
    elif sys.platform == "win32":
        command = ["powershell", "-NoProfile", "-NonInteractive", "-Command", _POWERSHELL]
    elif os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY"):
        command = ["notify-send", "--", "runtend", escape(line, quote=False)]
    else:
        return None
    if shutil.which(command[0]):
        return command
    return None


def notify_desktop(text: str) -> None:
    """Show a notification without waiting for it, since we may be about to exit."""
    line = brief(text, MAX_CHARS).lstrip("-")  # With a dash it could pass for an option.
    try:
        _start_notifier(line)
    except OSError:
        log.warning("a desktop notification could not be shown", exc_info=True)


def _start_notifier(line: str) -> None:
    with ExitStack() as files:
        answers = _claim_the_alert(files)
        command = notifier(line, with_alert=answers is not None)
        if not command:
            return
        subprocess.Popen(
            command,
            stdin=subprocess.DEVNULL,
            stdout=answers or subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            env=os.environ | {"RUNTEND_TEXT": line},
            start_new_session=True,  # An alert stays when the job's terminal closes.
        )


def describe_desktop() -> str:
    """Say what is known of notifications here. No desktop tells whether it has shown one."""
    if not notifier():
        return "no desktop notification can be sent here"
    if sys.platform == "darwin" and not _banners_are_seen():
        return f"an alert opens on the desktop until you answer one with '{_SAW_IT}' ({_HOW_TO_ALLOW})"
    return "the desktop is asked for a notification, which its own settings may hide"


def _answers_file() -> Path:
    return Home.from_environment().root / "alert-answers"


def _banners_are_seen() -> bool:
    with suppress(OSError):
        return _SAW_IT.encode() in _answers_file().read_bytes()
    return False


def _claim_the_alert(files: ExitStack) -> BinaryIO | None:
    """Return the file to which `osascript` prints the pressed button, unless no alert is needed or one is open.

    `osascript` inherits the lock with the file, and so holds it until its alert closes, long after we may have gone.
    """
    if sys.platform == "darwin" and not _banners_are_seen():
        with suppress(OSError):  # An open alert holds the lock.
            answers = files.enter_context(_answers_file().open("ab"))
            fcntl.flock(answers, fcntl.LOCK_EX | fcntl.LOCK_NB)
            return answers
    return None


def may_sleep(settings: LinkSettings) -> bool:
    """Return whether this is a laptop, whose closed lid is no reason to call anyone."""
    if settings.laptop:
        return True
    try:
        return psutil.sensors_battery() is not None
    except Exception:  # psutil has no such call on some systems, and fails on some odd batteries.
        log.debug("cannot tell whether there is a battery", exc_info=True)
        return False
