"""Chooses among a job's errors as they come. The cause is the first that the job did not get over."""

from dataclasses import dataclass

from runtend.text.output.cause.candidate import RECOVERS_WITHIN, SAME_FAILURE_LINES, WENT_ON_LINES, CauseCandidate
from runtend.text.output.cause.ranks import Rank


@dataclass
class Choice:
    latest: CauseCandidate | None = None  # The best of the errors that have just come together.
    earlier: CauseCandidate | None = None  # The best of those before.
    first_rival: str = ""  # An error that came before `earlier`, and lost to it.
    last_rival: str = ""  # One that came after it.
    ordinary_lines: int = 0
    gave_up_at: int | None = None  # How many of those had come when something last gave up.

    def best(self) -> CauseCandidate | None:
        if self.latest and (not self.earlier or self.earlier.gives_way_to(self.latest)):
            return self.latest
        return self.earlier

    def earlier_rival(self) -> str:
        """Return an error that came before the best, and may matter as much."""
        best = self.best()
        if not best or best.rank is Rank.TEST:
            return ""
        other = self.earlier
        if not other or other is best or other.handled or other.rank is Rank.MENTION:
            return self.first_rival
        came_just_before = best.at - other.at <= WENT_ON_LINES
        if other.rank is Rank.FATAL or (came_just_before and not best.is_sure):
            return other.error
        return self.first_rival

    def later_rival(self) -> str:
        """Return an error that came after the best, and may be what ended the job."""
        best = self.best()
        other = self.latest
        if not best or other is best:
            return ""
        if best.rank is Rank.TEST:
            return self._crash_outside_the_tests()
        if not other or other.rank is Rank.MENTION:
            return self.last_rival
        is_last_word = other is self.recent(within=RECOVERS_WITHIN)
        if is_last_word and other.at - best.at > WENT_ON_LINES:
            return other.error
        if other.handled or (best.blamed and not other.is_sure):
            return self.last_rival  # Once a program has given up, those around it complain too.
        if self.last_rival and other.rank < Rank.FATAL:
            return self.last_rival
        return other.error

    def _crash_outside_the_tests(self) -> str:
        """Tests provoke crashes on purpose, so one counts only if it cut them short or came after their verdict."""
        crash = self.latest
        if not crash or crash.rank is not Rank.FATAL or crash.blamed:
            return ""
        came_after = self.gave_up_at is not None and crash.began >= self.gave_up_at and not crash.handled
        if came_after or self.recent(within=RECOVERS_WITHIN):
            return crash.error
        return ""

    def explains(self, candidate: CauseCandidate, *, gave_up: bool) -> bool:
        """Return whether it is fair to call that error the cause, now that the job has ended."""
        since = self.ordinary_lines - candidate.at
        if candidate.handled and candidate.rank is Rank.FATAL:
            return gave_up and since <= WENT_ON_LINES  # Those were a script's words as it cleaned up.
        if candidate.handled:
            return gave_up and since <= 1  # It was still being retried.
        if candidate.rank >= Rank.FATAL or since <= RECOVERS_WITHIN:
            return True
        return gave_up and (candidate.rank > Rank.MENTION or since <= WENT_ON_LINES)

    def recent(self, within: int = SAME_FAILURE_LINES) -> CauseCandidate | None:
        """Return the latest error, if no more than that many ordinary lines have followed it."""
        if self.latest and self.ordinary_lines - self.latest.at <= within:
            return self.latest
        return None

    def add(self, new: CauseCandidate) -> None:
        new.is_sure = new.rank >= Rank.FATAL
        new.began = self.ordinary_lines
        new.at = self.ordinary_lines
        recent = self.recent()
        if recent and recent.takes_in(new):
            recent.join(new)
            return
        if recent and not recent.handled and Rank.MENTION < recent.rank < new.rank < Rank.TEST:
            new.opening = new.opening or recent.opening or recent.error
        self.settle()
        self.latest = new

    def replace(self, error: str, new: CauseCandidate) -> None:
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
        self.first_rival = self.earlier_rival()
        self.last_rival = self.later_rival()
        self.earlier = self.best()
        self.latest = None

    def follow(self, text: str, body: str) -> None:
        """Take in a line that is no error."""
        if not (self.latest and self.latest.details_left and self.latest.take_detail(text, body)):
            self.ordinary_lines += 1

    def skip(self) -> None:
        self.end_details()
        self.ordinary_lines += WENT_ON_LINES + 1

    def end_details(self) -> None:
        if self.latest:
            self.latest.details_left = 0

    def blame(self) -> None:
        """Something has given up, so the error just before was no handled one."""
        self.gave_up_at = self.ordinary_lines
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
        if recent and not (recent.blamed or recent.is_final):
            recent.handled = True

    def excuse_all(self) -> None:
        for candidate in (self.earlier, self.latest):
            if candidate:
                candidate.handled = True
        self.first_rival = ""
        self.last_rival = ""
