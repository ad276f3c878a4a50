"""Finds the errors among a job's lines, each with its rank and its context, and offers them to a `Choice`."""

import re
from dataclasses import dataclass, field

from runtend.text.normalising.volatile import without_prefix
from runtend.text.output.cause.candidate import AFTER_LINES, WENT_ON_LINES, CauseCandidate
from runtend.text.output.cause.choice import Choice
from runtend.text.output.cause.clues import ClueRole, Clues
from runtend.text.output.cause.ranks import Rank, is_no_error, rank_of_exception, rank_of_line
from runtend.text.output.cause.tracebacks import Traceback, begins_traceback, links_two_exceptions, margin_of
from runtend.text.output.cause.wording import WIDTH
from runtend.text.output.errors import introduces_a_handled_error
from runtend.text.output.stand_ins import IN_WORDS, has_stand_in
from runtend.text.signatures import GRAVE, Matches

RECENT_LINES = 6
ANNOUNCING_LINES = 4
BEFORE_LINES = 2
SOURCE_LINES = 2  # A compiler may quote this many without indenting them.
REPORT_LINES = 400  # A failed test's error comes within this many lines of its name.

_NO_ERROR = re.compile(r"\W*(?:warning|note|help|info)\b")
_GOES_ON = re.compile(r":$| validation errors? for \S+$")  # The second is Pydantic's.
_RULED = re.compile(r"[-=_⎯─]{4}|[\W_]*$")


@dataclass
class ErrorReader:
    choice: Choice = field(default_factory=Choice)
    traceback: Traceback | None = None
    recent: list[str] = field(default_factory=list)
    lines: int = 0  # The number of the line that is being read. Blank ones do not count.

    # The numbers of the latest lines that say something of those after them.
    test_named_at: int | None = None
    introduction_at: int | None = None
    complaint_at: int | None = None

    # Of Python's latest chain of exceptions.
    root_exception: str = ""
    last_exception: str = ""

    @property
    def awaits_an_error(self) -> bool:
        """Whether this line may be an error, however ordinary it looks."""
        return self.traceback is not None or self._is_introduced

    @property
    def _is_introduced(self) -> bool:
        return self.introduction_at == self.lines - 1

    @property
    def _line_before(self) -> str:
        return "".join(self.recent[-1:])

    def read(self, text: str, body: str, matches: Matches, clues: Clues) -> None:
        if ClueRole.RUN_PASSED in clues or is_no_error(clues):
            self.choice.end_details()
        if begins_traceback(body):
            self._begin_traceback(body)
        elif self.traceback and ClueRole.RUN_FAILED not in clues:
            self._follow_traceback(self.traceback, text, body, matches, clues)
        else:
            self._read_error(text, body, matches, clues)

    def read_failed_test(self, text: str, clues: Clues, *, error_is_next: bool) -> None:
        """Take a line that names a failed test."""
        self.traceback = None
        self.test_named_at = self.lines
        self.choice.end_details()
        if ClueRole.TEST_LOG in clues:
            self.choice.add(CauseCandidate(Rank.TEST, text, details_left=0, is_final=True))
        self.choice.note_failed_test()
        if error_is_next:
            self.introduction_at = self.lines

    def remember(self, text: str) -> None:
        """Keep a line that has been read, as context for those to come."""
        if text != IN_WORDS:
            self.recent.append(text)
            if len(self.recent) > RECENT_LINES:
                del self.recent[0]

    def skip(self) -> None:
        self.choice.skip()
        self.lines += REPORT_LINES
        self.traceback = None
        self.recent = []

    def _read_error(self, text: str, body: str, matches: Matches, clues: Clues) -> None:
        errors = self.choice
        rank = self._rank(body, matches, clues)
        if self._is_introduced and ClueRole.LABEL in clues:
            self.introduction_at = self.lines
        elif ClueRole.INTRODUCTION in clues and ClueRole.ADVICE not in clues:
            self.introduction_at = self.lines
            errors.end_details()
        elif ClueRole.ROOT in clues and errors.latest and errors.recent(within=0):
            errors.latest.root = body.strip().partition(": ")[2][:WIDTH]
        elif ClueRole.PLACE in clues:
            self._read_place(text, body)
        elif rank:
            self._see(rank, text, matches, clues)
        else:
            errors.follow(text, body)
            self._read_recovery(body, matches)

    def _rank(self, body: str, matches: Matches, clues: Clues) -> Rank | None:
        if is_no_error(clues):
            return None
        if self._is_introduced and ClueRole.ASSERTION not in clues and not has_stand_in(body):
            return self._in_a_report(Rank.FATAL)
        rank = rank_of_line(body, matches, clues, self._line_before)
        if rank and (ClueRole.DIAGNOSTIC in clues or ClueRole.TEST_LOG in clues):
            return self._in_a_report(rank)
        return rank

    def _see(self, rank: Rank, text: str, matches: Matches, clues: Clues) -> None:
        if rank <= Rank.COMPLAINT:
            self.complaint_at = self.lines
        candidate = CauseCandidate(rank, text, self._lines_before(rank))
        if rank is Rank.TEST or self._is_introduced or _GOES_ON.search(text):
            candidate.runs_on = AFTER_LINES
        elif ClueRole.DIAGNOSTIC in clues:
            candidate.runs_on = SOURCE_LINES
        is_certain = bool(matches.failure and matches.failure.weight == "certain")
        candidate.is_final = rank is Rank.TEST or ClueRole.DIAGNOSTIC in clues or is_certain
        if not candidate.is_final and ClueRole.TEST_LOG not in clues:
            candidate.handled = matches.handled or bool(matches.retry)
        self.choice.add(candidate)

    def _lines_before(self, rank: Rank) -> list[str]:
        lines = self.recent[-BEFORE_LINES:]
        if self._is_introduced:
            lines = self.recent[-ANNOUNCING_LINES:]  # Its announcement may have begun further up.
        if rank is Rank.TEST and self.test_named_at:
            since_name = self.lines - self.test_named_at - 1
            lines = lines[max(len(lines) - since_name, 0) :]
        return [line for line in lines if not _RULED.match(without_prefix(line))]

    def _read_place(self, text: str, body: str) -> None:
        """Some tools give an error no mark of its own, and say on the next line where it is."""
        if self.recent and not _NO_ERROR.match(without_prefix(self.recent[-1])):
            error = self.recent[-1]
            self.choice.replace(error, CauseCandidate(Rank.FATAL, error, runs_on=AFTER_LINES, is_final=True))
        self.choice.follow(text, body)

    def _read_recovery(self, body: str, matches: Matches) -> None:
        if matches.test_passed:
            self.test_named_at = None
            self.choice.excuse(within=WENT_ON_LINES)
        elif (matches.handled or matches.retry) and not introduces_a_handled_error(body):
            self.choice.excuse()

    def _in_a_report(self, rank: Rank) -> Rank:
        """Return the rank of an error, given that it may be the one of the test that has just been named."""
        if self.test_named_at and self.lines - self.test_named_at <= REPORT_LINES:
            return Rank.TEST
        return rank

    # Python's tracebacks.

    def _begin_traceback(self, body: str) -> None:
        self.choice.end_details()
        logged = self.complaint_at == self.lines - 1
        self.traceback = Traceback(self._line_before, logged, margin_of(body))

    def _follow_traceback(self, traceback: Traceback, text: str, body: str, matches: Matches, clues: Clues) -> None:
        has_ended = traceback.read(text, body, is_grave=bool(matches.failure and matches.failure.weight in GRAVE))
        if has_ended or traceback.is_lost:
            self.traceback = None
        if has_ended and ClueRole.TRAILER not in clues:
            self._see_exception(traceback, text)

    def _see_exception(self, traceback: Traceback, text: str) -> None:
        rank = self._in_a_report(rank_of_exception(traceback))
        candidate = CauseCandidate(rank, text, traceback.context())
        if _GOES_ON.search(text):
            candidate.runs_on = AFTER_LINES
        candidate.is_final = rank is Rank.TEST
        heading = without_prefix(traceback.heading)
        if links_two_exceptions(heading):
            candidate.root = self.root_exception
            self.choice.replace(self.last_exception, candidate)
        else:
            self.root_exception = text
            candidate.handled = introduces_a_handled_error(heading)
            if traceback.heading == self.last_exception:
                self.choice.add(candidate)
            else:
                self.choice.replace(traceback.heading, candidate)
        self.last_exception = text
