"""Reads a job's lines one at a time, in bounded space, and keeps what would explain its failure."""

import re
from dataclasses import dataclass, field, replace

from runtend.text.display import clip
from runtend.text.normalising.volatile import without_prefix
from runtend.text.output.cause.candidate import WENT_ON_LINES, CauseCandidate
from runtend.text.output.cause.choice import Choice
from runtend.text.output.cause.clues import QUALIFIERS, ClueRole, Clues, clues_in, is_numbered
from runtend.text.output.cause.failed_tests import FailedTests
from runtend.text.output.cause.ranks import Rank, is_no_error, rank_of_exception, rank_of_line
from runtend.text.output.cause.runs import Runs
from runtend.text.output.cause.tracebacks import Traceback, begins_traceback, links_two_exceptions, margin_of
from runtend.text.output.cause.wording import WIDTH, Cause
from runtend.text.output.errors import introduces_a_handled_error
from runtend.text.output.stand_ins import IN_WORDS
from runtend.text.signatures import GRAVE, NOTHING, Matches, built_in_table

RECENT_LINES = 6
BEFORE_LINES = 2
CLOSING_LINES = 3
READ_CHARS = 2000
REPORT_LINES = 400  # A failed test's error comes within this many lines of its name.

_ESCAPE = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]")
_NO_ERROR = re.compile(r"\W*(?:warning|note|help|info)\b")
_RULED = re.compile(r"[-=_⎯─]{4}|[\W_]*$")


@dataclass
class CauseFinder:
    errors: Choice = field(default_factory=Choice)
    runs: Runs = field(default_factory=Runs)
    tests: FailedTests = field(default_factory=FailedTests)
    traceback: Traceback | None = None
    recent: list[str] = field(default_factory=list)
    lines: int = 0  # Blank ones do not count.

    # The numbers of the latest lines that say something of those after them.
    test_named_at: int | None = None
    introduction_at: int | None = None
    complaint_at: int | None = None

    # Of Python's latest chain of exceptions.
    root_exception: str = ""
    last_exception: str = ""

    # Of the latest time that programs gave up: their first words, when, and the lines before.
    closing: list[str] = field(default_factory=list)
    gave_up_at: int = 0
    before_giving_up: list[str] = field(default_factory=list)

    @property
    def passed(self) -> bool | None:
        """Whether the tests and builds passed by their own summaries, or None if there is none."""
        return self.runs.passed

    @property
    def shows_a_failure(self) -> bool:
        """Whether the output alone shows that the job failed: a run has, or its last words are a fatal error."""
        recent = self.errors.recent()
        return self.passed is False or bool(recent and recent.rank >= Rank.FATAL and not recent.handled)

    @property
    def _line_before(self) -> str:
        return "".join(self.recent[-1:])

    def add(self, line: str) -> None:
        """Take the next line, without its line end."""
        text = clip(line, READ_CHARS)
        if "\x1b" in text:
            text = _ESCAPE.sub("", text)
        text = text.rstrip()
        body = without_prefix(text)
        self.read(clip(text, WIDTH), body, built_in_table().match(body, text))

    def read(self, text: str, body: str, matches: Matches) -> None:
        """Take the next line, already parsed: as it may be quoted, without its timestamps, and its signatures."""
        if not body or body.isspace():
            return
        clues = clues_in(body)
        if clues and ClueRole.PACKAGE in clues:
            body = clues[ClueRole.PACKAGE].group_in(body)
            if not body:
                return
            clues = clues_in(body)
            matches = built_in_table().match(body, body)

        self.lines += 1
        is_awaited = self.traceback or self.introduction_at == self.lines - 1
        if is_awaited or matches is not NOTHING or not QUALIFIERS.issuperset(clues):
            self._weigh(text, body, matches, clues)
        else:
            self.errors.follow(text, body)

        if text != IN_WORDS:
            self.recent.append(text)
            if len(self.recent) > RECENT_LINES:
                del self.recent[0]

    def skip(self) -> None:
        """Note that many lines were left out here."""
        self.errors.skip()
        self.lines += REPORT_LINES
        self.traceback = None
        self.recent = []

    def cause(self, *, gave_up: bool = True) -> Cause:
        """Unless the job `gave_up` by itself, it may have been ended from outside, long after its last error."""
        tests = list(self.tests.names)
        closing = list(self.closing)
        verdict = self.runs.verdict or next(iter(closing), "")
        best = self.errors.best()
        if best and self.errors.explains(best, gave_up=gave_up):
            rival = self.errors.rival()
            cause = Cause(best.error, best.lines_before, best.after, tests, verdict, best.root, rival)
            return replace(cause, closing=closing)

        last_lines = [line for line in self.before_giving_up or self.recent if line != verdict]
        other = ""
        if best and gave_up and best.rank > Rank.MENTION and best.error not in last_lines:
            other = best.error
        return Cause("", last_lines, [], tests, verdict, other=other, closing=closing)

    def _weigh(self, text: str, body: str, matches: Matches, clues: Clues) -> None:
        if ClueRole.RUN_PASSED in clues or is_no_error(clues):
            self.errors.end_details()
        names_a_test = self.tests.read(body, clues)
        if names_a_test:
            self._note_failed_test(text, clues)
        elif begins_traceback(body):
            self._begin_traceback(body)
        elif self.traceback and ClueRole.RUN_FAILED not in clues:
            self._follow_traceback(self.traceback, text, body, matches, clues)
        else:
            self._read_error(text, body, matches, clues)
        self._read_verdict(text, clues)

    # Errors.

    def _read_error(self, text: str, body: str, matches: Matches, clues: Clues) -> None:
        errors = self.errors
        rank = self._rank(body, matches, clues)
        if ClueRole.INTRODUCTION in clues and ClueRole.ADVICE not in clues:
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
        if self.introduction_at == self.lines - 1 and ClueRole.ASSERTION not in clues:
            return self._in_a_report(Rank.FATAL)
        rank = rank_of_line(body, matches, clues, self._line_before)
        if rank and (ClueRole.DIAGNOSTIC in clues or ClueRole.TEST_LOG in clues):
            return self._in_a_report(rank)
        return rank

    def _see(self, rank: Rank, text: str, matches: Matches, clues: Clues) -> None:
        if rank <= Rank.COMPLAINT:
            self.complaint_at = self.lines
        is_introduced = self.introduction_at == self.lines - 1
        runs_on = rank is Rank.TEST or is_introduced or ClueRole.DIAGNOSTIC in clues or text.endswith(":")
        candidate = CauseCandidate(rank, text, self._lines_before(rank), runs_on=runs_on)
        is_certain = bool(matches.failure and matches.failure.weight == "certain")
        candidate.is_final = rank is Rank.TEST or ClueRole.DIAGNOSTIC in clues or is_certain
        if not candidate.is_final and ClueRole.TEST_LOG not in clues:
            candidate.handled = matches.handled or bool(matches.retry)
        self.errors.add(candidate)

    def _lines_before(self, rank: Rank) -> list[str]:
        lines = self.recent[-BEFORE_LINES:]
        if self.introduction_at == self.lines - 1:
            lines = self.recent  # Its announcement may have begun further up.
        if rank is Rank.TEST and self.test_named_at:
            since_name = self.lines - self.test_named_at - 1
            lines = lines[max(len(lines) - since_name, 0) :]
        return [line for line in lines if not _RULED.match(without_prefix(line))]

    def _read_place(self, text: str, body: str) -> None:
        """Some tools give an error no mark of its own, and say on the next line where it is."""
        if self.recent and not _NO_ERROR.match(without_prefix(self.recent[-1])):
            self.errors.replace(
                self.recent[-1], CauseCandidate(Rank.FATAL, self.recent[-1], runs_on=True, is_final=True)
            )
        self.errors.follow(text, body)

    def _read_recovery(self, body: str, matches: Matches) -> None:
        if matches.test_passed:
            self.test_named_at = None
            self.errors.excuse(within=WENT_ON_LINES)
        elif (matches.handled or matches.retry) and not introduces_a_handled_error(body):
            self.errors.excuse()

    # Python's tracebacks.

    def _begin_traceback(self, body: str) -> None:
        self.errors.end_details()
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
        candidate = CauseCandidate(rank, text, traceback.context(), runs_on=text.endswith(":"))
        candidate.is_final = rank is Rank.TEST
        heading = without_prefix(traceback.heading)
        if links_two_exceptions(heading):
            candidate.root = self.root_exception
            self.errors.replace(self.last_exception, candidate)
        else:
            self.root_exception = text
            candidate.handled = introduces_a_handled_error(heading)
            if traceback.heading == self.last_exception:
                self.errors.add(candidate)
            else:
                self.errors.replace(traceback.heading, candidate)
        self.last_exception = text

    # Tests and their runs.

    def _note_failed_test(self, text: str, clues: Clues) -> None:
        self.traceback = None
        self.test_named_at = self.lines
        self.errors.end_details()
        if ClueRole.TEST_LOG in clues:
            self.errors.add(CauseCandidate(Rank.TEST, text, details_left=0, is_final=True))
        self.errors.note_failed_test()

        listed = clues.get(ClueRole.LISTED_TEST)
        is_in_numbered_list = self.tests.in_list and listed and is_numbered(listed)
        if ClueRole.INTRODUCTION in clues or ClueRole.REST_OF_NAME in clues or is_in_numbered_list:
            self.introduction_at = self.lines

    def _in_a_report(self, rank: Rank) -> Rank:
        """Return the rank of an error, given that it may be the one of the test that has just been named."""
        if self.test_named_at and self.lines - self.test_named_at <= REPORT_LINES:
            return Rank.TEST
        return rank

    def _read_verdict(self, text: str, clues: Clues) -> None:
        summary = text.strip("= ")
        if ClueRole.RUN_BEGINS in clues:
            self.runs.begin()
        elif ClueRole.RUN_AGAIN in clues:
            self.runs.try_again()
        elif ClueRole.RUN_FAILED in clues:
            self.runs.fail(clues[ClueRole.RUN_FAILED].runner, summary, self.lines)
            self._note_giving_up(summary)
        elif ClueRole.COMPILER_FAILED in clues:
            self.runs.fail_to_compile(self.lines)
        elif ClueRole.TRAILER in clues:
            self._note_giving_up(summary)
        elif ClueRole.RUN_PASSED in clues and self.runs.succeed(clues[ClueRole.RUN_PASSED].runner, summary, self.lines):
            self._note_all_is_well()

    def _note_giving_up(self, words: str) -> None:
        if not self.closing or self.lines - self.gave_up_at > WENT_ON_LINES:
            self.closing = []
            self.gave_up_at = self.lines
            self.before_giving_up = list(self.recent)
        if len(self.closing) < CLOSING_LINES and words not in self.closing:
            self.closing.append(words)
        self.test_named_at = None
        self.errors.blame()

    def _note_all_is_well(self) -> None:
        self.errors.excuse_all()
        self.tests = FailedTests()
        self.test_named_at = None
        self.closing = []
        self.before_giving_up = []


def read_all(output: str) -> CauseFinder:
    """Return a finder that has read the whole output."""
    finder = CauseFinder()
    for line in output.splitlines():
        finder.add(line)
    return finder


def cause_of(output: str) -> Cause:
    return read_all(output).cause()
