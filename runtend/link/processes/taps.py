"""A source that reads what a job pipes into a filter, from the copy that `hosts/tap.sh` makes."""

import os
import re
import stat
import tempfile
import time
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO

import psutil

from runtend.core.settings import AutoWatchSettings
from runtend.home import Home
from runtend.link.feed import Feed, Intake
from runtend.link.processes.meter import Meter

FULL_BYTES = 64 << 20
LEFT_BEHIND_S = 24 * 3600
_NAME = re.compile(r"[/\\]runtend-tap\.\d+$")


def is_tap(path: str) -> bool:
    return bool(_NAME.search(path))


def switch_taps(home: Home, *, on: bool) -> None:
    """The shell cannot read our settings, but it can look for a file."""
    with suppress(OSError):
        if on:
            (home.root / "tap.off").unlink(missing_ok=True)
        else:
            (home.root / "tap.off").touch()


def prune_taps() -> None:
    """Those of commands that were killed outright."""
    for path in Path(tempfile.gettempdir()).glob("runtend-tap.*"):
        with suppress(OSError):
            if time.time() - path.lstat().st_mtime > LEFT_BEHIND_S:
                path.unlink()


class TapKeeper:
    """What a host's link does for the tap between commands."""

    def __init__(self, home: Home) -> None:
        self._home = home
        self._on: bool | None = None
        prune_taps()

    def tick(self, settings: AutoWatchSettings) -> None:
        on = settings.enabled and settings.tap
        if on != self._on:
            self._on = on
            switch_taps(self._home, on=on)


class Taps:
    """One at a time. Of `job | grep a | tail`, the first, which has everything."""

    def __init__(self, intake: Intake, meter: Meter) -> None:
        self._intake, self._meter = intake, meter
        self._open: tuple[int, BinaryIO, Feed] | None = None
        self._tried: set[int] = set()

    def poll(self) -> None:
        if self._open:
            self._read(*self._open[1:])
            if self._open[0] not in self._meter.open_files:
                self.finish()
            return
        taps = [(pid, file) for pid, files in self._meter.open_files.items() for file in files if is_tap(file.path)]
        if taps and not self._tried >= (pids := {pid for pid, _ in taps}):
            (pid, tap), self._tried = min(taps, key=lambda found: found[0]), pids
            # A sandbox has a temp folder of its own, which only /proc leads into.
            path = f"/proc/{pid}/fd/{tap.descriptor}" if psutil.LINUX else tap.path
            with suppress(OSError):
                if self._intake.may_read(Path(tap.path)) and stat.S_ISREG(Path(path).stat().st_mode):
                    self._open = pid, Path(path).open("rb"), Feed(self._intake, "piped output")  # noqa: SIM115

    def finish(self) -> None:
        if self._open:
            (_, file, feed), self._open = self._open, None
            with file:
                self._read(file, feed)
            feed.finish()

    def _read(self, file: BinaryIO, feed: Feed) -> None:
        if (size := os.fstat(file.fileno()).st_size) >= FULL_BYTES:
            feed.report("unreadable", "only the first 64 MB behind a filter are copied")
        elif waiting := size - file.tell():
            feed.catch_up(file, size - waiting, size, last=True)
