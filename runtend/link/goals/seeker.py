"""Looks for a watch's goal each time that the watch is read, and tells the monitor once it is reached."""

import logging
import threading
import time

from runtend.errors import RuntendError
from runtend.link.goals.kept_lines import KeptLines
from runtend.link.goals.lines import UNQUOTED
from runtend.link.goals.ports import PortFinder
from runtend.link.processes.tree import Tree
from runtend.link.reading.intake import Intake
from runtend.link.reading.lines import MAX_LINE
from runtend.protocol.events import Goal, Reached
from runtend.system.home import Home
from runtend.text.display import clip
from runtend.text.patterns import LinePattern

log = logging.getLogger(__name__)

KEPT_WITHIN_S = 10  # What came just before the goal was set may take this long to reach the disk.
SEARCH_EVERY_S = 0.2


class Seeker:
    def __init__(self, intake: Intake, goal: Goal, until: str, home: Home) -> None:
        """`until` is the goal's pattern before it was masked."""
        self.is_done = False
        self.has_reached = False
        self._intake = intake
        self._goal = goal
        self._tree: Tree | None = None
        self._ports: PortFinder | None = None
        self._kept_line: str | None = None
        if until:
            pattern = LinePattern(until)
            intake.lines.seek(pattern)
            kept = KeptLines(home, intake.watch, pattern, intake.redactor, intake.may_read)
            # There may be a gigabyte of it, which no read of a watch should wait for.
            threading.Thread(target=self._search_the_past, args=(kept,), daemon=True).start()

    def look(self, tree: Tree | None) -> None:
        """`tree` holds the job's processes, if they are known and may still run."""
        if self.is_done:
            return
        line = self._intake.lines.found(self._intake.now)
        if line is None and self._kept_line is not None:
            line = self._quotable(self._kept_line)

        if line is not None:
            self._reach(line, [])
        elif self._goal.ready and tree:
            addresses = self._port_finder(tree).look(self._intake.now)
            if addresses:
                self._reach("", addresses)

    def stop(self) -> None:
        self.is_done = True
        self._intake.lines.seek(None)

    def _quotable(self, kept_line: str) -> str:
        """Kept output does not say which source a line came from."""
        if self._intake.lines.has_private:
            return UNQUOTED
        return clip(kept_line, MAX_LINE)

    def _port_finder(self, tree: Tree) -> PortFinder:
        if not self._ports or tree is not self._tree:
            self._tree = tree
            self._ports = PortFinder(tree.twin())
        return self._ports

    def _reach(self, line: str, addresses: list[str]) -> None:
        intake = self._intake
        reached = Reached(watch=intake.watch, at=intake.now, goal=self._goal.id, line=line, addresses=addresses)
        intake.events.append(reached)
        self.has_reached = True
        self.stop()

    def _search_the_past(self, kept: KeptLines) -> None:
        deadline = time.monotonic() + KEPT_WITHIN_S
        try:
            while self._kept_line is None and not self.is_done and time.monotonic() < deadline:
                self._kept_line = kept.next_match()
                time.sleep(SEARCH_EVERY_S)
        except (OSError, RuntendError):
            log.warning("the earlier output of %s could not be searched", self._intake.watch, exc_info=True)
