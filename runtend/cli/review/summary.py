"""The whole answer of a review, as `--json` prints it."""

from collections.abc import Sequence
from dataclasses import dataclass

from runtend.cli.review.account import Account, account_for
from runtend.cli.review.errors.recurring import RecurringError, recurring_errors
from runtend.cli.review.one_file import ReviewedFile
from runtend.cli.review.sessions import sessions_in
from runtend.cli.review.stretch import BLOCKED, Stretch
from runtend.protocol.events import Timestamp


@dataclass(frozen=True)
class Totals:
    sessions: int
    all_tokens: int
    seconds: int  # This and the next are what the stretches cost.
    tokens: int
    loops: int
    waits: int
    blocked: int


@dataclass(frozen=True)
class TimeSpent:
    """In seconds. No moment of a session is in two of them."""

    model: int
    tools: int
    subagents: int
    blocked: int
    between_turns: int


@dataclass(frozen=True)
class Review:
    totals: Totals
    time: TimeSpent
    stretches: list[Stretch]  # The longest come first.
    errors: list[RecurringError]
    unread: dict[str, str]  # What is wrong with each file that could not be read.


def sum_up(files: Sequence[ReviewedFile], oldest: Timestamp) -> Review:
    sessions = sessions_in(files, oldest)
    accounts = [account_for(session) for session in sessions]
    stretches = [stretch for account in accounts for stretch in account.stretches]
    stretches.sort(key=lambda stretch: (-stretch.seconds, -stretch.at))

    kinds = [stretch.kind for stretch in stretches]
    totals = Totals(
        sessions=len(sessions),
        all_tokens=sum(file.tokens.total() for session in sessions for file in session),
        seconds=round(sum(stretch.seconds for stretch in stretches)),
        tokens=sum(stretch.tokens for stretch in stretches),
        loops=kinds.count("loop"),
        waits=kinds.count("wait"),
        blocked=kinds.count(BLOCKED),
    )
    time = TimeSpent(
        model=_total("model", accounts),
        tools=_total("tools", accounts),
        subagents=_total("subagents", accounts),
        blocked=round(sum(stretch.seconds for stretch in stretches if stretch.kind == BLOCKED)),
        between_turns=_total("between_turns", accounts),
    )
    unread = {file.file: file.problem for file in files if file.problem}
    return Review(totals, time, stretches, recurring_errors(sessions), unread)


def _total(part: str, accounts: Sequence[Account]) -> int:
    return round(sum(account.parts[part] for account in accounts))
