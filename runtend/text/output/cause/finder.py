"""Reads a job's lines one at a time, in bounded space, and keeps what would explain its failure."""

import re
from dataclasses import dataclass, field

from runtend.text.display import clip
from runtend.text.normalising.volatile import without_prefix
from runtend.text.output.cause.candidate import SAME_FAILURE_LINES, WENT_ON_LINES, CauseCandidate
from runtend.text.output.cause.closing import Closing
from runtend.text.output.cause.clues import QUALIFIERS, ClueRole, Clues, clues_in
from runtend.text.output.cause.failed_tests import FailedTests
from runtend.text.output.cause.ranks import Rank
from runtend.text.output.cause.reader import ErrorReader
from runtend.text.output.cause.runs import Runs
from runtend.text.output.cause.wording import WIDTH, Cause
from runtend.text.signatures import NOTHING, Matches, built_in_table

READ_CHARS = 2000

_ESCAPE = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]")


@dataclass
class CauseFinder:
    """It is stored with its watch. Give each new field a default, or an upgrade loses the causes of stored jobs."""

    errors: ErrorReader = field(default_factory=ErrorReader)
    runs: Runs = field(default_factory=Runs)
    tests: FailedTests = field(default_factory=FailedTests)
    closing: Closing | None = None  # The latest.

    @property
    def passed(self) -> bool | None:
        """Whether the tests and builds passed by their own summaries, or None if those leave it open."""
        return self.runs.passed

    @property
    def shows_a_failure(self) -> bool:
        """Whether the output alone shows that the job failed: a run has, or its last words are a fatal error."""
        recent = self.errors.choice.recent()
        return self.passed is False or bool(recent and recent.rank >= Rank.FATAL and not recent.handled)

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

        errors = self.errors
        errors.lines += 1
        is_ordinary = matches is NOTHING and QUALIFIERS.issuperset(clues) and not errors.awaits_an_error
        if is_ordinary:
            errors.choice.follow(text, body)
        else:
            self._read_errors(text, body, matches, clues)
            self._read_verdict(text, clues)
        errors.remember(text)

    def skip(self) -> None:
        """Note that many lines were left out here."""
        self.errors.skip()

    def cause(self, *, gave_up: bool = True) -> Cause:
        """Unless the job `gave_up` by itself, it may have been ended from outside, long after its last error."""
        choice = self.errors.choice
        closing = self.closing or Closing(self.errors.recent, self.errors.lines, choice.ordinary_lines)
        verdict = self.runs.verdict or next(iter(closing.words), "")
        lead_up = [line for line in closing.lead_up if line != verdict]
        cause = Cause(tests=list(self.tests.names), verdict=verdict, closing=list(closing.words))

        best = choice.best()
        if best and choice.explains(best, gave_up=gave_up):
            cause.error = best.error
            cause.before = list(best.lines_before)
            cause.after = list(best.after)
            cause.root = best.root
            cause.earlier = choice.earlier_rival()
            cause.later = choice.later_rival()
            if _may_have_ended_otherwise(best, closing):
                cause.lead_up = lead_up
        else:
            cause.before = lead_up
            if best and gave_up and best.rank > Rank.MENTION:
                cause.earlier = best.error
        return cause

    def _read_errors(self, text: str, body: str, matches: Matches, clues: Clues) -> None:
        if self.tests.read(body, clues):
            self.errors.read_failed_test(text, clues, error_is_next=self.tests.is_error_next(clues))
        else:
            self.errors.read(text, body, matches, clues)

    def _read_verdict(self, text: str, clues: Clues) -> None:
        summary = text.strip("= ")
        line = self.errors.lines
        self.runs.note_bounds(clues)
        if ClueRole.RUN_FAILED in clues:
            self.runs.fail(clues[ClueRole.RUN_FAILED].runner, summary, line)
            self._note_giving_up(summary)
        elif ClueRole.COMPILER_FAILED in clues:
            self.runs.fail_to_compile(line)
        elif ClueRole.TRAILER in clues:
            self._note_giving_up(summary)
        elif ClueRole.RUN_PASSED in clues and self.runs.succeed(clues[ClueRole.RUN_PASSED].runner, summary, line):
            self._note_all_is_well()

    def _note_giving_up(self, words: str) -> None:
        errors = self.errors
        if not self.closing or errors.lines - self.closing.line > WENT_ON_LINES:
            self.closing = Closing(list(errors.recent), errors.lines, errors.choice.ordinary_lines)
        self.closing.add(words)
        errors.test_named_at = None
        errors.choice.blame()

    def _note_all_is_well(self) -> None:
        self.errors.choice.excuse_all()
        self.errors.test_named_at = None
        self.tests = FailedTests()
        self.closing = None


def _may_have_ended_otherwise(error: CauseCandidate, closing: Closing) -> bool:
    """Return whether the job may have failed for another reason, which the lines before its end would give."""
    if error.rank is Rank.TEST:
        return False
    went_on = closing.at - error.at > SAME_FAILURE_LINES
    if error.is_sure:
        return went_on and bool(closing.words)  # Without such words, the last lines are those of a clean-up.
    came_after = bool(closing.words) and error.began >= closing.at and not error.blamed
    return went_on or came_after


def read_all(output: str) -> CauseFinder:
    """Return a finder that has read the whole output."""
    finder = CauseFinder()
    for line in output.splitlines():
        finder.add(line)
    return finder


def cause_of(output: str) -> Cause:
    return read_all(output).cause()
