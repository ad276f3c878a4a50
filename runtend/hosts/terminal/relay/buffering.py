"""Line buffering for a Python job, which would otherwise hold 8 KB of lines back from a file or a pipe.

Only a module on PYTHONPATH can ask for that. The module removes the variable again, but a shell or `make` would see
it, and might act on it. So it is set only where the command plainly leads straight to Python.
"""

import os
import re
from collections.abc import Mapping, Sequence

from runtend.system.relayed_job import STARTUP_FOLDER

STARTUP = os.path.join(os.path.dirname(__file__), STARTUP_FOLDER)

_PYTHON = re.compile(r"(?:python|pypy)[\d.]*t?(?:\.exe)?")
_IGNORES_OUR_MODULE = re.compile(r"-[bBdiOPqRsuvx]*[EIS]")
_PLAIN_WORDS = re.compile(r"[\w./:=,+@%\- ]+")  # A shell has nothing to expand, redirect or chain in these.
_HARMLESS_ASSIGNMENT = re.compile(r"(?!PYTHON|PATH=)[A-Za-z_]\w*=.*", re.DOTALL)
_PASSES_ON = ("env", "nice", "nohup", "caffeinate")
_MAX_WRAPPERS = 8


def line_buffering(command: Sequence[str], environ: Mapping[str, str]) -> dict[str, str]:
    """Return the variables to add to the job's environment."""
    theirs = environ.get("PYTHONPATH")
    if "PYTHONUNBUFFERED" in environ:
        return {}
    if theirs == "" or os.pathsep in STARTUP:  # The module could not put the variable back as it was.
        return {}
    if not _leads_to_python(command, environ):
        return {}
    if theirs is None:
        return {"PYTHONPATH": STARTUP}
    return {"PYTHONPATH": STARTUP + os.pathsep + theirs}


def _leads_to_python(words: Sequence[str], environ: Mapping[str, str]) -> bool:
    for _ in range(_MAX_WRAPPERS):
        if not words:
            return False
        if _PYTHON.fullmatch(os.path.basename(words[0])):
            return _loads_our_module(words[1:])
        words = _next_command(words, environ)
    return False


def _loads_our_module(arguments: Sequence[str]) -> bool:
    words = iter(arguments)
    for word in words:
        if word in ("-c", "-m") or not word.startswith("-"):
            break
        if _IGNORES_OUR_MODULE.match(word):
            return False
        if word in ("-W", "-X"):
            next(words, None)
    return True


def _next_command(words: Sequence[str], environ: Mapping[str, str]) -> Sequence[str]:
    """Return the command that this one starts with the environment unchanged, or nothing if that is not known."""
    program, *arguments = words
    name = os.path.basename(program)
    if name in _PASSES_ON:
        return _without_assignments(arguments)
    if name == "timeout" and arguments and arguments[0][:1].isdigit():
        return arguments[1:]
    if name in ("sh", "bash") and len(arguments) == 2 and arguments[0] == "-c" and "BASH_ENV" not in environ:
        if _PLAIN_WORDS.fullmatch(arguments[1]):
            return _without_assignments(arguments[1].split())
        return []
    if name == "uv" and len(arguments) > 1 and arguments[0] == "run" and "UV_ENV_FILE" not in environ:
        if arguments[1].endswith(".py"):
            return ["python"]
        return arguments[1:]
    return _interpreter(program, environ)


def _without_assignments(words: Sequence[str]) -> Sequence[str]:
    while words and _HARMLESS_ASSIGNMENT.fullmatch(words[0]):
        words = words[1:]
    if words and "=" in words[0]:
        return []
    return words


def _interpreter(program: str, environ: Mapping[str, str]) -> list[str]:
    """Return the words of a script's `#!` line."""
    if os.path.dirname(program):
        folders = [""]
    else:
        folders = os.get_exec_path(environ)
    for folder in folders:
        path = os.path.join(folder, program)
        if os.path.isfile(path) and os.access(path, os.R_OK | os.X_OK):
            with open(path, "rb") as file:
                first_line = file.readline(256)
            if first_line.startswith(b"#!"):
                return os.fsdecode(first_line[2:]).split()
            return []
    return []
