"""Looks for a watch's goal each time that the watch is read, and tells the monitor once it is reached."""

import logging
import threading
import time
from dataclasses import dataclass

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


@dataclass
class _Search:
    goal: Goal
    kept_line: str | None = None  # Another thread sets it.


class Seeker:
    def __init__(self, intake: Intake) -> None:
        self.has_reached = False  # Its latest goal.
        self._intake = intake
        self._search: _Search | None = None
        self._tree: Tree | None = None
        self._ports: PortFinder | None = None

    @property
    def is_seeking(self) -> bool:
        return self._search is not None

    def aim(self, goal: Goal | None, until: str, home: Home) -> None:
        """Look for this goal from now on, and for no other. `until` is its pattern before it was masked."""
        self.stop()
        self.has_reached = False
        if not goal:
            return
        self._search = _Search(goal)
        if until:
            intake = self._intake
            pattern = LinePattern(until)
            intake.lines.seek(pattern)
            kept = KeptLines(home, intake.watch, pattern, intake.redactor, intake.may_read)
            # There may be a gigabyte of it, which no read of a watch should wait for.
            threading.Thread(target=self._search_the_past, args=(self._search, kept), daemon=True).start()

    def look(self, tree: Tree | None) -> None:
        """`tree` holds the job's processes, if they are known and may still run."""
        search = self._search
        if not search:
            return
        line = self._intake.lines.found(self._intake.now)
        if line is None and search.kept_line is not None:
            line = self._quotable(search.kept_line)

        if line is not None:
            self._reach(search.goal, line, [])
        elif search.goal.ready and tree:
            addresses = self._port_finder(tree).look(self._intake.now)
            if addresses:
                self._reach(search.goal, "", addresses)

    def stop(self) -> None:
        self._search = None
        self._ports = None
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

    def _reach(self, goal: Goal, line: str, addresses: list[str]) -> None:
        intake = self._intake
        intake.events.append(Reached(watch=intake.watch, at=intake.now, goal=goal.id, line=line, addresses=addresses))
        self.has_reached = True
        self.stop()

    def _search_the_past(self, search: _Search, kept: KeptLines) -> None:
        deadline = time.monotonic() + KEPT_WITHIN_S
        try:
            while search is self._search and search.kept_line is None and time.monotonic() < deadline:
                search.kept_line = kept.next_match()
                time.sleep(SEARCH_EVERY_S)
        except (OSError, RuntendError):
            log.warning("the earlier output of %s could not be searched", self._intake.watch, exc_info=True)
