"""Run by `prelude.sh`: prints the definitions that a command may be given, which is usually none."""

import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

from runtend.hosts.registry import HOSTS
from runtend.hosts.tap.decide import Tap, decide
from runtend.hosts.tap.definitions import COPIER_PATH, define
from runtend.hosts.tap.handover import attended_boxes, make_slot
from runtend.hosts.tap.shell import Shell

# More than all the copies together can take.
MIN_FREE_BYTES = 1 << 30
# What a Linux sandbox can write to. There the copy loses its name before its first byte, and is read through /proc.
SHARED_FOLDERS = ("/dev/shm", "/tmp")


class CopyPlace(NamedTuple):
    prefix: str
    unlinked: bool


def main() -> None:
    host, folder, prelude, script = sys.argv[1:]
    shell = Shell.described(sys.stdin.buffer.read().decode(errors="replace"))
    command = _agents_command(script, prelude)
    if command is None:
        return

    taps = decide(command, shell, _read)
    if not taps or not all(map(filters_start, taps)) or not _has_copier():
        return

    place = place_for_copies(host, folder)
    if place:
        slot = _slot_for(taps, host, folder, command)
        _answer(define(taps, shell, place.prefix, slot, unlinked=place.unlinked))


def place_for_copies(host: str, folder: str) -> CopyPlace | None:
    if _is_writable(folder):
        return _named_in(folder)
    if sys.platform != "linux":  # With no /proc, a copy needs a name, and a link that clears up after it.
        return _in_a_box(host, folder)
    for shared in SHARED_FOLDERS:
        if _is_writable(shared) and _has_room(shared):
            # Other users can write there too, so the name must not be one that they can guess.
            return CopyPlace(f"{shared}/{os.urandom(8).hex()}.runtend-tap.", unlinked=True)
    return None


def _in_a_box(host: str, folder: str) -> CopyPlace | None:
    for box in attended_boxes(Path(folder), host):
        if _is_writable(str(box)):
            return _named_in(str(box))
    return None


def _named_in(folder: str) -> CopyPlace | None:
    if _has_room(folder):
        return CopyPlace(f"{folder}/runtend-tap.", unlinked=False)
    return None


def _slot_for(taps: list[Tap], host: str, folder: str, command: str) -> Path | None:
    if any(tap.may_check for tap in taps):
        return make_slot(Path(folder), host, command)
    return None


def _agents_command(script: str, prelude: str) -> str | None:
    """Return what the shell will run after the prelude, or None for a script of an unknown form."""
    if prelude not in script:  # The environment loaded the prelude, so the script is the command itself.
        return script
    for host in HOSTS:
        command = host.unwrap_command(script, prelude)
        if command is not None:
            return command
    return None


def filters_start(tap: Tap) -> bool:
    """Return whether this machine's own filters accept their arguments. One that refuses would end at once."""
    for words in tap.filters:
        if words[0] == "grep" and os.environ.get("GREP_OPTIONS"):
            return False
        done = subprocess.run(words, input=b"", capture_output=True)
        if done.returncode not in (0, 1) or done.stderr:
            return False
    return True


def _is_writable(folder: str) -> bool:
    """Find out by trying, because `os.access` does not know of every sandbox."""
    try:
        tempfile.TemporaryFile(dir=folder).close()
    except OSError:
        return False
    return True


def _has_room(folder: str) -> bool:
    return shutil.disk_usage(folder).free >= MIN_FREE_BYTES


def _has_copier() -> bool:
    programs = ("/usr/bin/env", "/bin/sh", "tee", "cat", "rm", "mv")
    return all(shutil.which(program, path=COPIER_PATH) for program in programs)


def _read(path: Path) -> str | None:
    if not path.is_file():
        return None
    return path.read_text(encoding="utf-8", errors="replace")


def _answer(definitions: str) -> None:
    sys.stdout.buffer.write(os.fsencode(definitions))
