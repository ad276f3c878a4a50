"""Reads a job's lines one at a time, in bounded space, and keeps what would explain its failure."""

import re
from dataclasses import dataclass, field

from runtend.text.display import clip
from runtend.text.normalising.volatile import without_prefix
from runtend.text.output.cause.clues import Clue, Role, clues_in
from runtend.text.output.cause.runs import Runs
from runtend.text.output.cause.sighting import Rank, Sighting
from runtend.text.output.cause.wording import NAMED_TESTS, WIDTH, Cause
from runtend.text.output.errors import is_part_of_a_trace
from runtend.text.signatures import NOTHING, Matches, built_in_table

RECENT_LINES = 5
_RANKS = {
    "certain": Rank.FATAL,
    "fatal": Rank.FATAL,
    "error": Rank.EXCEPTION,
    "failed": Rank.COMPLAINT,
    "hint": Rank.COMPLAINT,
    "mention": Rank.MENTION,
}
_COLOUR = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]")


@dataclass
class CauseFinder:
    best: Sighting | None = None
    latest: Sighting | None = None
    runs: Runs = field(default_factory=Runs)
    tests: list[str] = field(default_factory=list)
    recent: list[str] = field(default_factory=list)
    ordinary_lines: int = 0
    in_report: bool = False

    @property
    def passed(self) -> bool | None:
        """Whether the tests and builds passed by their own summaries, or None if there is none."""
        return self.runs.passed

    def add(self, text: str) -> None:
        """Take the next line, which has no line end."""
        if "\x1b" in text:
            text = _COLOUR.sub("", text)
        text = text.rstrip()
        body = without_prefix(text)
        self.read(clip(text, WIDTH), body, built_in_table().match(body, text))

    def read(self, text: str, body: str, matches: Matches) -> None:
        if not body.strip():
            return
        clues = clues_in(body)
        if clues or matches is not NOTHING:
            self._weigh(text, body, matches, clues)
        else:
            self._follow(text, body)
        self.recent = [*self.recent[1 - RECENT_LINES :], text]

    def cause(self) -> Cause:
        self._settle()
        if not self.best:
            return Cause(before=self.recent, tests=self.tests, verdict=self.runs.verdict)
        return Cause(self.best.error, self.best.before, self.best.after, self.tests, self.runs.verdict)

    def _weigh(self, text: str, body: str, matches: Matches, clues: dict[Role, Clue]) -> None:
        named = clues.get(Role.TEST_REPORT) or clues.get(Role.FAILED_TEST)
        if Role.RUN_BEGINS in clues:
            self.runs.begin()
        elif Role.RUN_FAILED in clues:
            self.runs.fail(clues[Role.RUN_FAILED].runner, text.strip("= "))
        elif Role.RUN_PASSED in clues:
            self.runs.succeed(clues[Role.RUN_PASSED].runner, text)
        elif named:
            self.in_report = True
            if len(self.tests) <= NAMED_TESTS and named.name_in(body) not in self.tests:
                self.tests.append(named.name_in(body))
        elif clues.keys() & {Role.ASSERTION, Role.DIAGNOSTIC, Role.COMPILER_FAILED}:
            if Role.COMPILER_FAILED in clues:
                self.runs.fail("compiler", text)
            self._see(Rank.FINDING, text)
        elif matches.failure and Role.TRAILER not in clues and "Traceback (most" not in body:
            self._see(_RANKS[matches.failure.weight], text)
        else:
            self._follow(text, body)

    def _see(self, rank: Rank, text: str) -> None:
        self._settle()
        self.latest = Sighting(rank, text, self.ordinary_lines, self.recent[-2:])

    def _settle(self) -> None:
        if self.latest and (not self.best or self.best.gives_way_to(self.latest)):
            self.best = self.latest

    def _follow(self, text: str, body: str) -> None:
        if self.latest and self.latest.growing and is_part_of_a_trace(body):
            self.latest.add(text)
            return
        if self.latest:
            self.latest.growing = False
        self.ordinary_lines += 1


def read_all(output: str) -> CauseFinder:
    """Return a finder that has read the whole output."""
    finder = CauseFinder()
    for line in output.splitlines():
        finder.add(line)
    return finder


def cause_of(output: str) -> Cause:
    return read_all(output).cause()
