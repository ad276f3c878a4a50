"""Finds the home as `Home` does, for programs that have no time to import its libraries."""

import os
import sys


def home_path() -> str:
    named = os.environ.get("RUNTEND_HOME")
    if named:
        return os.path.join(current_folder(), os.path.expanduser(named))
    if sys.platform == "win32":
        return os.path.join(os.environ.get("LOCALAPPDATA", ""), "runtend")
    if sys.platform == "darwin":
        usual = "~/Library/Application Support"
    else:
        usual = "~/.local/share"
    return os.path.join(os.environ.get("XDG_DATA_HOME") or os.path.expanduser(usual), "runtend")


def current_folder() -> str:
    try:
        return os.getcwd()
    except OSError:  # It was deleted.
        return ""
