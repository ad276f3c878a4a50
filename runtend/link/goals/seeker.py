"""Looks for a watch's goal each time that the watch is read, and tells the monitor once it is reached."""

import logging
import threading
from collections.abc import Callable

from runtend.link.goals.ports import PortFinder
from runtend.link.processes.tree import Tree
from runtend.link.reading.intake import Intake
from runtend.protocol.events import Goal, Reached
from runtend.text.patterns import LinePattern

log = logging.getLogger(__name__)

SearchPast = Callable[[LinePattern], str | None]  # It returns what `LineFinder.found` would.


class Seeker:
    def __init__(self, intake: Intake, goal: Goal, pattern: LinePattern | None) -> None:
        self.is_done = False
        self._intake = intake
        self._goal = goal
        self._pattern = pattern
        self._tree: Tree | None = None
        self._ports: PortFinder | None = None
        self._past_line: str | None = None
        intake.lines.seek(pattern)

    def search_past(self, search: SearchPast) -> None:
        """Search what the job printed earlier. That may be a gigabyte, so it has a thread of its own."""
        if self._pattern:
            threading.Thread(target=self._search_past, args=(search, self._pattern), daemon=True).start()

    def look(self, tree: Tree | None) -> None:
        """`tree` holds the job's processes, if they are known and may still run."""
        if self.is_done:
            return
        line = self._intake.lines.found(self._intake.now)
        if line is None:
            line = self._past_line
        if line is not None:
            self._reach(line, [])
        elif self._goal.ready and tree:
            addresses = self._port_finder(tree).look(self._intake.now)
            if addresses:
                self._reach("", addresses)

    def give_up(self) -> None:
        self.is_done = True
        self._intake.lines.seek(None)

    def _port_finder(self, tree: Tree) -> PortFinder:
        if not self._ports or tree is not self._tree:
            self._tree = tree
            self._ports = PortFinder(tree.twin())
        return self._ports

    def _reach(self, line: str, addresses: list[str]) -> None:
        intake = self._intake
        intake.events.append(
            Reached(watch=intake.watch, at=intake.now, goal=self._goal.id, line=line, addresses=addresses)
        )
        self.give_up()

    def _search_past(self, search: SearchPast, pattern: LinePattern) -> None:
        try:
            self._past_line = search(pattern)
        except OSError:
            log.warning("the earlier output of %s could not be searched", self._intake.watch, exc_info=True)
