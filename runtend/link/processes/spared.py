"""Processes that are no job's, although a job or an agent may have started them."""

import re
from contextlib import suppress

import psutil

from runtend.link.processes.marks import command_line, has_mark
from runtend.system.process import PSUTIL_ERRORS
from runtend.system.relayed_job import MARK_VARIABLE
from runtend.text.shell import base_name

_SHELLS = ("sh", "bash", "zsh", "dash", "ksh", "fish", "csh", "tcsh", "nu", "pwsh")
_SHELL_OPTIONS_WITH_A_FILE = ("--rcfile", "--init-file")
# The first command that needs one starts it, and it then serves all of its user's work.
_SHARED_HELPER = re.compile(
    r"(?:ssh-agent|gpg-agent|dirmngr|keyboxd|scdaemon|dbus-daemon|watchman|sccache|tmux:?|SCREEN|zellij)(?: |$)"
    r"|ssh: .*\[mux\]|git(?: -\S+)*[ -](?:fsmonitor--daemon|credential-cache--daemon|maintenance|gc)\b"
    r"|java .*\.(?:GradleDaemon|KotlinCompileDaemon)\b|adb .*fork-server|node .*/nx/src/daemon/"
)
# A command such as `code .` or `open index.html` may be what starts its person's editor or browser.
_DESKTOP_APP = re.compile(
    r"(?:/System|/Users/[^/]+)?/Applications/[^/]+\.app/Contents/(?:MacOS|Frameworks)/"
    r"|(?:\S*/)?(?:code|codium|cursor|zed-editor|sublime_text|emacs|gvim|idea|firefox(?:-\w+)?|chrome|chromium)(?: |$)"
)
_DRIVEN_BY_A_PROGRAM = re.compile(r" --?(?:headless|remote-debugging|marionette|juggler)")
_OUR_MODULE = re.compile(r"runtend\.[\w.]+|import sys; .*run_module\('runtend\..*")


def is_the_monitor(process: psutil.Process) -> bool:
    """Whoever first needs the local monitor starts it, and empties the variable by which a job is marked."""
    return has_mark(process, (MARK_VARIABLE, ""))


def is_runtends(process: psutil.Process) -> bool:
    """Return whether it is the monitor, a link, or one of our commands."""
    words = command_line(process)[:4]
    is_a_command = "runtend" in map(base_name, words[:2])
    return is_a_command or any(map(_OUR_MODULE.fullmatch, words[2:])) or is_the_monitor(process)


def is_shared(process: psutil.Process) -> bool:
    """Return whether other work may depend on it, whoever has started it."""
    words = command_line(process)
    if not words:
        return False
    line = " ".join(words)
    if _DESKTOP_APP.match(line):
        return not _DRIVEN_BY_A_PROGRAM.search(line)

    program = words[0]
    if " " not in program:  # Otherwise it is a title that the process has given itself.
        program = base_name(program)
    return bool(_SHARED_HELPER.match(" ".join([program, *words[1:]])))


def is_a_persons_shell(process: psutil.Process) -> bool:
    """Return whether it is a shell at a terminal that was given neither a script nor a command."""
    words = command_line(process)
    if not words or base_name(words[0]).removeprefix("-") not in _SHELLS:
        return False
    operands = [word for word in words[1:] if not word.startswith("-")]
    files = [word for word in words if word in _SHELL_OPTIONS_WITH_A_FILE]
    if len(operands) > len(files):
        return False
    with suppress(*PSUTIL_ERRORS, AttributeError):  # Windows has no terminals.
        return process.terminal() is not None
    return True
