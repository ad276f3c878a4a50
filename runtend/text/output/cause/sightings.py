"""The errors that have been seen, and which of them is the cause: the first that the job did not get over."""

import re
from dataclasses import dataclass, field
from enum import IntEnum

from runtend.text.output.errors import is_part_of_a_trace, is_stack_frame

AFTER_LINES = 8
LONGEST_DETAILS = 150  # Some programs indent all that they print.
RECOVERS_WITHIN = 3  # Words of recovery speak of an error only this soon after it.
SAME_FAILURE_LINES = 15  # Errors with no more than this many ordinary lines between them belong together.
WENT_ON_LINES = 200  # After this many, the job may have got over an error.

_SAYS_SOMETHING = re.compile(r"[^\W_]")
_OTHERS_FRAME = re.compile(r"\s*(?:at|❯) .*(?:node_modules|node:|<anonymous>\)|org\.junit|java\.base/|\.reflect\.)")
_NEXT_SECTION = re.compile(
    r"[-=_⎯─]{4}"  # a ruler
    r"|stack backtrace:|note: run with|For more information"  # Rust
    r"|\* Try:|\d+ tests completed|\d+ errors?$"  # Gradle, javac
    r"|Finished in | +stack: \|"  # RSpec, TAP
)


class Rank(IntEnum):
    """How sure it is that an error made the job fail."""

    MENTION = 1  # `failed to connect`
    COMPLAINT = 2  # `ERROR could not start`
    EXCEPTION = 3  # It may have been caught and logged.
    FATAL = 4  # A process died of it, or a compiler gave up.
    TEST = 5  # A test failed of it. Tests provoke all the others on purpose.


@dataclass(slots=True)
class Sighting:
    """One error with the lines around it."""

    rank: Rank
    error: str
    before: list[str] = field(default_factory=list)
    after: list[str] = field(default_factory=list)
    root: str = ""  # The error that led to it.
    opening: str = ""  # A slighter error with which the same failure may have begun.
    at: int = 0  # How many ordinary lines had come by the last error that belongs with it.
    details_left: int = LONGEST_DETAILS
    runs_on: bool = False  # Its next lines belong to it, whether or not they are indented.
    blamed: bool = False  # A test has failed just after it, or a runner has given up.
    handled: bool = False

    @property
    def blamed_within(self) -> int:
        """Within how many ordinary lines a runner's giving up speaks of this error."""
        if self.rank >= Rank.FATAL:
            return WENT_ON_LINES
        if self.handled or self.rank is Rank.MENTION:
            return RECOVERS_WITHIN
        return SAME_FAILURE_LINES

    @property
    def lines_before(self) -> list[str]:
        if self.opening in ("", self.error, self.root, *self.before):
            return self.before
        return [self.opening, *self.before]

    def take_detail(self, text: str, body: str) -> bool:
        """Return whether the line is a detail of this error, and keep it if it adds something."""
        has_room = len(self.after) < AFTER_LINES
        belongs = is_part_of_a_trace(body) or (self.runs_on and has_room)
        if not belongs or _NEXT_SECTION.match(body):
            self.details_left = 0
            return False
        self.details_left -= 1
        if is_stack_frame(body):
            self.runs_on = False
        if _SAYS_SOMETHING.search(body) and not _OTHERS_FRAME.match(body):
            self.quote(text)
        return True

    def quote(self, line: str) -> None:
        if len(self.after) < AFTER_LINES and line.strip() != self.error.strip() and line not in self.after:
            self.after.append(line)

    def gives_way_to(self, later: "Sighting") -> bool:
        if later.handled:
            return self.handled or (self.rank is Rank.MENTION and later.rank > self.rank)
        if later.rank > self.rank:
            return True
        if self.handled:
            return later.rank >= min(self.rank, Rank.COMPLAINT)
        if self.blamed or self.rank is Rank.TEST:
            return False

        went_on = later.at - self.at > WENT_ON_LINES
        if self.rank is Rank.FATAL:
            return went_on and later.rank is Rank.FATAL
        return later.rank is self.rank or (went_on and later.rank >= Rank.COMPLAINT)


@dataclass
class Sightings:
    latest: Sighting | None = None  # The best of the errors that have just come together.
    earlier: Sighting | None = None  # The best of those before.
    other_crash: str = ""  # A fatal error that lost to another, and may matter as much.
    ordinary_lines: int = 0

    def best(self) -> Sighting | None:
        if self.latest and (not self.earlier or self.earlier.gives_way_to(self.latest)):
            return self.latest
        return self.earlier

    def rival(self) -> str:
        """Return an error that may matter as much as the best: another fatal one, or the last words long after."""
        best = self.best()
        if not best or best.rank is not Rank.FATAL:
            return ""
        for other in (self.latest, self.earlier):
            if not other or other.handled or other.error == best.error:
                continue
            is_last_word = other is self.recent(within=RECOVERS_WITHIN) and other.rank > Rank.MENTION
            if other.rank is Rank.FATAL or (is_last_word and other.at - best.at > WENT_ON_LINES):
                return other.error
        return self.other_crash

    def recent(self, within: int = SAME_FAILURE_LINES) -> Sighting | None:
        """Return the latest error, if no more than that many ordinary lines have followed it."""
        if self.latest and self.ordinary_lines - self.latest.at <= within:
            return self.latest
        return None

    def add(self, new: Sighting) -> None:
        new.at = self.ordinary_lines
        recent = self.recent()
        if not recent or recent.handled or new.handled or new.rank > recent.rank:
            if recent and not recent.handled and Rank.MENTION < recent.rank < new.rank < Rank.TEST:
                new.opening = new.opening or recent.opening or recent.error
            self.settle()
            self.latest = new
            return
        if recent.details_left or (new.at == recent.at and recent.rank < Rank.TEST and not recent.blamed):
            recent.quote(new.error)
        if not recent.runs_on:
            recent.details_left = 0  # What follows is the new error's.
        recent.at = new.at

    def replace(self, error: str, new: Sighting) -> None:
        """Add an error that says more of the same failure than an earlier line did."""
        old = self.latest
        if old and old.error == error and not old.blamed:
            new.rank = max(new.rank, old.rank)
            new.handled = new.handled or (old.handled and new.rank < Rank.FATAL)
            new.opening = old.opening or old.error
            self.latest = None
        self.add(new)

    def settle(self) -> None:
        """Put the latest error beyond the reach of the lines that follow."""
        self.other_crash = self.rival()
        self.earlier = self.best()
        self.latest = None

    def follow(self, text: str, body: str) -> None:
        """Take in a line that is no error."""
        if not (self.latest and self.latest.details_left and self.latest.take_detail(text, body)):
            self.ordinary_lines += 1

    def end_details(self) -> None:
        if self.latest:
            self.latest.details_left = 0

    def blame(self) -> None:
        """Something has given up, so the error just before was no handled one."""
        latest = self.latest
        if latest and latest.handled and self.earlier and self.earlier.blamed:
            return
        if latest and self.recent(within=latest.blamed_within):
            latest.rank = max(latest.rank, Rank.FATAL)
            latest.blamed = True
            latest.handled = False
            return
        best = self.best()
        if best and best.rank < Rank.FATAL and not best.blamed and self.ordinary_lines - best.at > WENT_ON_LINES:
            best.handled = True  # The lines just before this one say more.

    def note_failed_test(self) -> None:
        """What a test printed before it failed is not excused when the next one passes."""
        recent = self.recent(within=RECOVERS_WITHIN)
        if recent and not recent.handled:
            recent.blamed = True
        self.settle()

    def excuse(self, within: int = RECOVERS_WITHIN) -> None:
        recent = self.recent(within)
        if recent and not recent.blamed and recent.rank < Rank.TEST:
            recent.handled = True

    def excuse_all(self) -> None:
        for sighting in (self.earlier, self.latest):
            if sighting:
                sighting.handled = True
        self.other_crash = ""
