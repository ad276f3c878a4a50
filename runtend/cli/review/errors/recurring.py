"""Gathers the sightings of each error over all sessions."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from runtend.cli.review.errors.sightings import Sighting
from runtend.cli.review.one_file import ReviewedFile
from runtend.cli.review.sessions import PastSession
from runtend.hosts.registry import HOSTS
from runtend.protocol.events import Timestamp
from runtend.text.display import brief_error

LINES_ERROR_CHARS = 120
RECURS_IN_SESSIONS = 3
PROVEN_IN_SESSIONS = 2
PROVEN_SHARE = 1 / 3  # A fix that worked in fewer of the error's sessions may have had nothing to do with it.


@dataclass(frozen=True)
class RecurringError:
    error: str
    sessions: int
    times: int
    seconds: int
    fix: str | None
    fixed_in: int  # The sessions in which that fix worked.
    line: str | None  # For the project's instructions file.
    instructions_files: list[str]
    projects: list[str]
    file: str  # These three are of its latest example.
    event: int
    at: Timestamp


class _Seen(NamedTuple):
    session: int
    file: ReviewedFile
    sighting: Sighting


def recurring_errors(sessions: Sequence[PastSession]) -> list[RecurringError]:
    """Return those with a fix first, and then the commonest."""
    by_name: defaultdict[str, list[_Seen]] = defaultdict(list)
    for number, session in enumerate(sessions):
        for file in session:
            for sighting in file.errors:
                by_name[sighting.name].append(_Seen(number, file, sighting))

    errors = [_sum_up(seen) for seen in by_name.values() if _sessions_of(seen) >= RECURS_IN_SESSIONS]
    return sorted(errors, key=lambda error: (not error.line, -error.sessions, -error.seconds, error.error))


def _sessions_of(seen: Sequence[_Seen]) -> int:
    return len({each.session for each in seen})


def _sum_up(seen: list[_Seen]) -> RecurringError:
    fixed = _fixed_in_one_way(seen)
    examples = fixed or seen
    latest = max(examples, key=lambda each: each.sighting.at)
    error = latest.sighting.error
    fix = None
    line = None
    if fixed:
        fix = latest.sighting.fix
        line = f'- {fix}, to avoid "{brief_error(error, LINES_ERROR_CHARS).rstrip(".")}".'

    hosts = {each.file.host for each in examples}
    projects = Counter(each.file.project for each in examples if each.file.project)
    return RecurringError(
        error=error,
        sessions=_sessions_of(seen),
        times=len(seen),
        seconds=round(sum(each.sighting.seconds for each in seen)),
        fix=fix,
        fixed_in=_sessions_of(fixed),
        line=line,
        instructions_files=sorted({host.instructions_file for host in HOSTS if host.name in hosts}),
        projects=[project for project, _ in projects.most_common()],
        file=latest.file.file,
        event=latest.sighting.line,
        at=latest.sighting.at,
    )


def _fixed_in_one_way(seen: list[_Seen]) -> list[_Seen]:
    """Return the sightings that the commonest fix ended, if it worked often enough to be believed."""
    by_fix: defaultdict[str, list[_Seen]] = defaultdict(list)
    for each in seen:
        if each.sighting.fix:
            by_fix[each.sighting.fix].append(each)
    fixed: list[_Seen] = max(by_fix.values(), key=_sessions_of, default=[])
    if _sessions_of(fixed) < max(PROVEN_IN_SESSIONS, PROVEN_SHARE * _sessions_of(seen)):
        return []
    return fixed
