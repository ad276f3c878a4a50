"""Looks for the line or the port: on this machine where it can, and otherwise in what the monitor has."""

import os
import socket
import sys
import time

from runtend.errors import UsageError
from runtend.link.goals.kept_lines import KeptLines
from runtend.link.goals.lines import LineFinder
from runtend.link.goals.ports import PortFinder, is_inspectors
from runtend.link.privacy import person_may_read
from runtend.link.processes.tree import Tree
from runtend.protocol.status import WatchStatus
from runtend.system.home import Home
from runtend.system.process import ProcessId
from runtend.system.settings_file import load_settings
from runtend.text.commands import runs_in_a_container
from runtend.text.display import brief
from runtend.text.patterns import LinePattern
from runtend.text.secrets import Redactor


class LineSight:
    def __init__(self, until: str, watch: WatchStatus) -> None:
        home = Home.from_environment()
        settings = load_settings(home)
        pattern = LinePattern(until)
        redactor = Redactor(settings.redact.patterns, os.environ)
        self._kept = KeptLines(home, watch.id, pattern, redactor, lambda path: person_may_read(path, settings.link))
        self._finder = LineFinder()
        self._finder.seek(pattern)
        self._unfinished: list[str] = []
        self._has_warned = False

    @property
    def may_get_more(self) -> bool:
        """Whether a link is still writing. Its last lines may reach the disk after the monitor has heard of the end."""
        return self._kept.is_live

    def look(self, watch: WatchStatus) -> str | None:
        line = self._kept.next_match()
        if line is not None:
            return line

        now = time.monotonic()
        if self._kept.exists:
            self._hear_unfinished(self._kept.unfinished(), now)
        else:
            self._warn(watch)
            self._finder.hear("monitor", _latest_lines(watch), "", now, private=False)
        return self._finder.found(now)

    def _hear_unfinished(self, lines: list[str], now: float) -> None:
        if lines == self._unfinished:
            return
        for number in range(max(len(lines), len(self._unfinished))):
            line = next(iter(lines[number:]), "")
            self._finder.hear(str(number), [], line, now, private=False)
        self._unfinished = lines

    def _warn(self, watch: WatchStatus) -> None:
        if self._has_warned:
            return
        self._has_warned = True
        if _is_here(watch):
            why = "this job's output is not kept"
        else:
            why = f"this job's output is kept on {brief(watch.machine, 80)}"
        note(f"{why}, so only the latest lines that the monitor has are searched, and one may be missed")


class PortSight:
    def __init__(self, watch: WatchStatus) -> None:
        self._finder: PortFinder | None = None
        if not _is_here(watch):
            note(f"this job runs on {brief(watch.machine, 80)}, so its port is seen only once it is idle and quiet")

    def look(self, watch: WatchStatus) -> list[str]:
        if not self._finder and _is_here(watch):
            self._finder = _port_finder(watch)
        if self._finder:
            return self._finder.look(time.monotonic())
        return _sampled_addresses(watch)


def check_ports_can_be_seen(watch: WatchStatus) -> None:
    if watch.scheduler or runs_in_a_container(watch.command):
        raise UsageError("this job runs in a container or on a scheduler, where no port is seen; give --until")
    if not (watch.pid or watch.job or watch.sample):
        raise UsageError("this watch has no process, so no port is seen; give --until, or give `watch` a --pid")


def note(text: str) -> None:
    print(f"runtend: {text}", file=sys.stderr)


def _is_here(watch: WatchStatus) -> bool:
    return watch.machine == socket.gethostname()


def _latest_lines(watch: WatchStatus) -> list[str]:
    """Return the monitor's last lines, without any that a log held before the job."""
    if watch.last_output_at is None:
        return []
    count = sum(source.lines for source in watch.sources)
    return [*watch.tail[max(len(watch.tail) - count, 0) :], watch.last_line]


def _port_finder(watch: WatchStatus) -> PortFinder | None:
    """Return None while none of the job's processes is known, or if a sandbox hides them."""
    pids = []
    if watch.pid:
        pids.append(watch.pid)
    if watch.sample:
        pids += [process.pid for process in watch.sample.processes]
    for pid in pids:
        root = ProcessId.of(pid)
        if root:
            return PortFinder(Tree(root, also=pids))
    return None


def _sampled_addresses(watch: WatchStatus) -> list[str]:
    if not watch.sample:
        return []
    waits = [wait for process in watch.sample.processes for wait in process.waits]
    return sorted({wait.what for wait in waits if wait.on == "listen" and not is_inspectors(wait.what)})
