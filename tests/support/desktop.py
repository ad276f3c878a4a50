"""A stand-in for a person's desktop."""

import shlex


def add_a_desktop(machine):
    """Return the file that its notifications end up in. On Linux, one needs the session's bus to get there."""
    shown = machine.folder / "notifications"
    programs = machine.folder / "bin"
    shown.touch()
    programs.mkdir()
    show = f'echo "$*" >> {shlex.quote(str(shown))}'
    scripts = {"notify-send": f'[ -n "$DBUS_SESSION_BUS_ADDRESS" ] && {show}', "osascript": show}
    for name, script in scripts.items():
        (programs / name).write_text(f"#!/bin/sh\n{script}\n")
        (programs / name).chmod(0o755)
    machine.env["PATH"] = f"{programs}:{machine.env['PATH']}"
    machine.env |= {"DISPLAY": "none", "DBUS_SESSION_BUS_ADDRESS": f"unix:path={machine.folder}/bus"}
    return shown
