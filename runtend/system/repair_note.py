"""A background monitor has no terminal, so it leaves word of lost data for the next command that has one."""

import os
from collections.abc import Callable
from pathlib import Path

from runtend.system.home import Home


def leave_repair_note(home: Home, words: str) -> None:
    with _file(home).open("a", encoding="utf-8") as file:
        file.write(f"{words}\n")


def has_repair_notes(home: Home) -> bool:
    return _file(home).exists()


def show_repair_notes(home: Home, show: Callable[[str], bool]) -> None:
    """Show each note once, even if several commands run at once. One that cannot be shown is kept."""
    taken = _file(home).with_suffix(f".{os.getpid()}")
    try:
        _file(home).rename(taken)
    except OSError:  # There is none, or a sandbox leaves it for a later command.
        return
    for note in taken.read_text(encoding="utf-8", errors="replace").splitlines():
        if not show(note):
            leave_repair_note(home, note)
    taken.unlink()


def _file(home: Home) -> Path:
    return home.root / "repaired.txt"
