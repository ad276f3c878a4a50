"""Reads what a job pipes into a filter, from the copy that `hosts/tap/copier.sh` makes."""

import os
import re
import stat
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO, NamedTuple

import psutil

from runtend.link.processes.meter import ProcessMeter
from runtend.link.processes.proc import target
from runtend.link.reading.feed import Feed
from runtend.link.reading.floods.catching_up import catch_up
from runtend.link.reading.intake import Intake
from runtend.protocol.settings import AutoWatchSettings
from runtend.system.home import Home
from runtend.system.machine import LOCAL_FILE_SYSTEMS, mount_of
from runtend.system.process import PSUTIL_ERRORS

FULL_BYTES = 32 << 20
COPIER = "runtend-tap"  # This is in a copier's command line. Its copy is named `runtend-tap.PID`.
_NAME = re.compile(rf"[/.]{COPIER}\.\d+(?: \(deleted\))?$")


def is_tap(path: str) -> bool:
    return bool(_NAME.search(path))


def copies_folder(home: Home) -> Path:
    return home.root / "taps"


def switch_file(home: Home) -> Path:
    """Return the file that switches the tap on. A shell cannot read our settings, but it can look for a file."""
    return home.root / "tap.on"


def switch_taps(home: Home, *, on: bool) -> None:
    with suppress(OSError):
        home.root.mkdir(mode=0o700, parents=True, exist_ok=True)
        # A plugin from before 0.3.0 wraps the filters of every command, unless it finds this.
        (home.root / "tap.off").touch()
        if not on:
            switch_file(home).unlink(missing_ok=True)
            return
        switch_file(home).touch()
        _, file_system = mount_of(home.root)
        if file_system in LOCAL_FILE_SYSTEMS:  # A slow file server would hold the job up.
            copies_folder(home).mkdir(mode=0o700, exist_ok=True)


class TapKeeper:
    """What a host's link does for the tap between commands."""

    def __init__(self, home: Home) -> None:
        self._home = home
        self._on: bool | None = None

    def tick(self, settings: AutoWatchSettings) -> None:
        on = settings.enabled and settings.tap
        if on != self._on:
            self._on = on
            switch_taps(self._home, on=on)
        remove_abandoned_copies(copies_folder(self._home))


def remove_abandoned_copies(folder: Path) -> None:
    with suppress(OSError):
        for copy in folder.iterdir():
            if is_tap(str(copy)) and _is_abandoned(copy):
                copy.unlink(missing_ok=True)


def _is_abandoned(copy: Path) -> bool:
    """A copier removes its own copy, unless it is killed outright."""
    try:
        return COPIER not in psutil.Process(int(copy.suffix[1:])).cmdline()
    except (*PSUTIL_ERRORS, OverflowError):
        return True


class _Copy(NamedTuple):
    writer: int  # The process id of its `tee`.
    file: BinaryIO
    feed: Feed


class Taps:
    """Follows the copy that a job's tap is writing. A command makes one copy at a time."""

    def __init__(self, intake: Intake, meter: ProcessMeter) -> None:
        self._intake = intake
        self._meter = meter
        self._open: _Copy | None = None

    def poll(self) -> None:
        if not self._open:
            self._open = self._find_copy()
            return
        self._read(self._open.file, self._open.feed)
        if self._open.writer not in self._meter.tree.members:
            self.finish()

    def finish(self) -> None:
        if self._open:
            _, file, feed = self._open
            self._open = None
            with file:
                self._read(file, feed)
            feed.finish()

    def _find_copy(self) -> _Copy | None:
        tees = [member.pid for member in self._meter.tree.members.values() if member.name == "tee"]
        for pid in tees:
            with suppress(OSError):
                path = self._copy_of(pid)
                if path and stat.S_ISREG(path.stat().st_mode):
                    return _Copy(pid, path.open("rb"), Feed(self._intake, "piped output", private=True, copied=True))
        return None

    def _copy_of(self, pid: int) -> Path | None:
        """Return a file that is named like a copy, and only one that this process itself has open for writing."""
        if psutil.LINUX:  # A sandbox's copy has no name left, and only /proc leads to it.
            for descriptor in Path(f"/proc/{pid}/fd").iterdir():
                if is_tap(target(pid, descriptor.name)) and descriptor.lstat().st_mode & stat.S_IWUSR:
                    return descriptor
            return None
        for file in self._meter.open_files.get(pid, []):
            if is_tap(file.path) and not Path(file.path).is_symlink():
                return Path(file.path)
        return None

    def _read(self, file: BinaryIO, feed: Feed) -> None:
        size = min(os.fstat(file.fileno()).st_size, FULL_BYTES)
        start = file.tell()
        if start < size:
            catch_up(feed, file, start, size, last=True)
        if size >= FULL_BYTES:
            feed.report("unreadable", "only the first 32 MB behind a filter are read")
