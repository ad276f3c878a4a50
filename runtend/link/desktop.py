"""The person's own computer: its notifications, and whether it may sleep."""

import os
import shutil
import subprocess
import sys
from contextlib import suppress
from html import escape

import psutil

from runtend.core.settings import LinkSettings
from runtend.core.text import brief

# On Linux, the first two say that there is a desktop, and `notify-send` finds it by the others.
DESKTOP_VARIABLES = ("DISPLAY", "WAYLAND_DISPLAY", "DBUS_SESSION_BUS_ADDRESS", "XDG_RUNTIME_DIR")
_APPLESCRIPT = ("on run argv", 'display notification (item 1 of argv) with title "runtend"', "end run")
_POWERSHELL = (
    "Add-Type -AssemblyName System.Windows.Forms, System.Drawing; $n = New-Object Windows.Forms.NotifyIcon; "
    "$n.Icon = [Drawing.SystemIcons]::Information; $n.Visible = $true; "
    "$n.ShowBalloonTip(8000, 'runtend', $env:RUNTEND_TEXT, 'Info'); Start-Sleep 8; $n.Dispose()"
)


def notifier(line: str = "") -> list[str] | None:
    """The command that shows a notification here. The text is never a part of a script."""
    if sys.platform == "darwin":
        command = ["osascript", *(word for part in _APPLESCRIPT for word in ("-e", part)), line]
    elif sys.platform == "win32":
        command = ["powershell", "-NoProfile", "-NonInteractive", "-Command", _POWERSHELL]
    elif os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY"):
        command = ["notify-send", "--", "runtend", escape(line, quote=False)]
    else:
        return None
    return command if shutil.which(command[0]) else None


def notify_desktop(text: str) -> None:
    """It does not wait, since we may be about to exit."""
    if command := notifier(line := brief(text, 240).lstrip("-")):
        quiet = subprocess.DEVNULL
        with suppress(OSError):
            subprocess.Popen(command, stdin=quiet, stdout=quiet, stderr=quiet, env=os.environ | {"RUNTEND_TEXT": line})


def may_sleep(settings: LinkSettings) -> bool:
    """A closed lid is no reason to call anyone."""
    with suppress(Exception):  # psutil has no such call on some systems, and fails on some odd batteries.
        return settings.laptop or psutil.sensors_battery() is not None
    return settings.laptop
