"""Shares out a session's time, so that each moment counts once, however many things went on in it."""

from bisect import bisect_left, bisect_right
from dataclasses import dataclass, replace

from runtend.cli.review.sessions import PastSession
from runtend.cli.review.stretch import BLOCKED, LONGEST_PAUSE_S, Stretch
from runtend.hosts.transcripts.timeline import SHORTEST_INFERRED_WAIT_S, Span
from runtend.protocol.events import Seconds, Timestamp

# Of the things that go on at one moment, the first has it. A wait for the person comes before them all.
PARTS = ("model", "tools", "subagents", "between_turns")


@dataclass
class Account:
    parts: dict[str, Seconds]
    stretches: list[Stretch]  # Each wait for the person now has only its own share.


class Claims:
    """The time that has been given out so far, as the sorted edges of intervals that do not touch."""

    def __init__(self) -> None:
        self._edges: list[Timestamp] = []

    def take(self, began: Timestamp, ended: Timestamp) -> Seconds:
        """Claim the interval, and return how much of it was still free."""
        if ended <= began:
            return 0
        first = bisect_left(self._edges, began)
        last = bisect_right(self._edges, ended)
        taken = self._edges[first:last]
        merged = []
        # An odd number of edges before a moment means that it lies inside an interval.
        if first % 2:
            taken.insert(0, began)
        else:
            merged.append(began)
        if last % 2:
            taken.append(ended)
        else:
            merged.append(ended)
        self._edges[first:last] = merged
        return ended - began - sum(end - start for start, end in zip(taken[::2], taken[1::2], strict=True))


def account_for(session: PastSession) -> Account:
    claims = Claims()
    stretches = [stretch for file in session for stretch in file.stretches]
    account = Account(dict.fromkeys(PARTS, 0), [stretch for stretch in stretches if stretch.kind != BLOCKED])

    waits = [stretch for stretch in stretches if stretch.kind == BLOCKED]
    for wait in sorted(waits, key=lambda wait: (wait.inferred, wait.at)):
        free_s = claims.take(wait.at, wait.at + wait.seconds)
        # A subagent's wait may be in its parent's transcript as well as in its own.
        was_counted = free_s < min(wait.seconds / 2, SHORTEST_INFERRED_WAIT_S)
        if not was_counted:
            account.stretches.append(replace(wait, seconds=round(min(free_s, LONGEST_PAUSE_S), 3)))

    for span in sorted(_spans_of(session), key=_rank):
        account.parts[span.part] += min(claims.take(span.began, span.ended), LONGEST_PAUSE_S)
    return account


def _spans_of(session: PastSession) -> list[Span]:
    own, *subagents = session
    spans = list(own.spans)
    for subagent in subagents:
        spans += [span._replace(part="subagents") for span in subagent.spans if span.part != "between_turns"]
    return spans


def _rank(span: Span) -> tuple[int, Seconds]:
    """A subagent's steps come before the call that waits for them, so that only a real pause is capped."""
    return PARTS.index(span.part), span.ended - span.began
