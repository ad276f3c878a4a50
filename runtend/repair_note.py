"""A background monitor has no terminal, so it leaves word of lost data for the next command that has one."""

import os
from pathlib import Path

from runtend.home import Home


def leave_repair_note(home: Home, words: str) -> None:
    with _file(home).open("a", encoding="utf-8") as file:
        file.write(f"{words}\n")


def take_repair_notes(home: Home) -> list[str]:
    """Of commands that run at once, only one gets them."""
    taken = _file(home).with_suffix(f".{os.getpid()}")
    try:
        _file(home).rename(taken)
    except OSError:  # There is none, or a sandbox leaves it for a later command.
        return []
    notes = taken.read_text(encoding="utf-8", errors="replace").splitlines()
    taken.unlink()
    return notes


def _file(home: Home) -> Path:
    return home.root / "repaired.txt"
