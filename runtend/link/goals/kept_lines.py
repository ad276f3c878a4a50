"""Finds an awaited line in a job's kept output, from any process on its machine."""

import logging
from collections.abc import Callable
from pathlib import Path

from runtend.link.goals.lines import first_match
from runtend.link.kept.output import KeptOutput
from runtend.link.kept.parts import Part, TextBlock, UnreadableError
from runtend.link.kept.store import KeptStore
from runtend.system.home import Home
from runtend.text.patterns import LinePattern
from runtend.text.secrets import Redactor

log = logging.getLogger(__name__)


class KeptLines:
    def __init__(
        self, home: Home, watch: str, pattern: LinePattern, redactor: Redactor, may_read: Callable[[Path], bool]
    ) -> None:
        self.is_live = False  # Whether a link may add to it, as of the last search.
        self._store = KeptStore(home)
        self._watch = watch
        self._pattern = pattern
        self._redactor = redactor
        self._may_read = may_read
        self._output: KeptOutput | None = None

    @property
    def exists(self) -> bool:
        """Whether the last search found any output of this watch on this machine."""
        return self._output is not None

    def next_match(self) -> str | None:
        """Return the first whole line that matches, of those that have come since the last call."""
        output = self._opened()
        if not output:
            return None
        self.is_live = output.goes_on()
        for part in output.parts():
            try:
                line = self._next_match_in(part)
            except UnreadableError:
                log.debug("a part of the output of %s is not searched", self._watch, exc_info=True)
                continue
            if line is not None:
                return line
        return None

    def unfinished(self) -> list[str]:
        """After a search, return the last lines that have no end yet."""
        if not self._output:
            return []
        return [line for part in self._output.parts() for line in part.unfinished()]

    def _opened(self) -> KeptOutput | None:
        if not self._output:
            about = self._store.get(self._watch)
            if about:
                self._output = KeptOutput(self._store, about, self._redactor, self._may_read)
        return self._output

    def _next_match_in(self, part: Part) -> str | None:
        part.look_for(self._pattern)
        for item in part.read():
            if isinstance(item, TextBlock) and any(self._pattern.matching_lines(item.text)):
                line = first_match(item.lines(), self._pattern)
                if line is not None:
                    return line
        return None
