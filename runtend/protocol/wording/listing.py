"""Which agents and jobs have a row in a person's own list, and that list in a few words."""

from collections import Counter
from collections.abc import Sequence

from runtend.protocol.attention import Listed, Urgency, in_order, standing_of
from runtend.protocol.events import NO_AGENT, Timestamp
from runtend.protocol.status import Glance, SessionSummary, WatchSummary
from runtend.protocol.wording.rows import ListRow, row_of

NAME_CHARS = 16


def own_rows(watches: Sequence[WatchSummary], sessions: Sequence[SessionSummary], now: Timestamp) -> list[ListRow]:
    """Return the rows in the order of attention."""
    everything: list[Listed] = [*watches, *sessions]
    live = [one for one in everything if standing_of(one, now).urgency is not Urgency.OVER]
    return [row_of(one, now, live) for one in in_order(everything, now) if _has_a_row(one, now)]


def _has_a_row(listed: Listed, now: Timestamp) -> bool:
    if isinstance(listed, WatchSummary):
        return True
    if listed.host == NO_AGENT:
        return False  # It is there for one job only, and that job has its row.
    return not listed.subagent or standing_of(listed, now).needs_attention


def without_awaited_jobs(rows: Sequence[ListRow]) -> list[ListRow]:
    """Leave out the jobs that their agents' rows tell of."""
    agents = {row.awaited: row for row in rows if row.awaited}
    return [row for row in rows if not _is_told_by(agents.get(row.listed.id), row)]


def _is_told_by(agent: ListRow | None, job: ListRow) -> bool:
    if not agent or job.standing.needs_attention:
        return False
    return job.remarks == agent.remarks  # A job that was muted by itself needs a row to be unmuted on.


def tally(rows: Sequence[ListRow]) -> dict[Urgency, str]:
    """Count the rows that need their person, that run and that are idle. Each count is under its first urgency."""
    urgencies = Counter(row.standing.urgency for row in rows)
    waiting = [row for row in rows if row.standing.needs_attention]
    counts = {}
    if len(waiting) == 1:
        counts[waiting[0].standing.urgency] = "1 needs you"
    elif waiting:
        counts[waiting[0].standing.urgency] = f"{len(waiting)} need you"
    if urgencies[Urgency.BUSY]:
        seen = len([row for row in rows if row.is_set_aside])
        busy = {"running": urgencies[Urgency.BUSY] - seen, "seen": seen}
        counts[Urgency.BUSY] = ", ".join(f"{count} {word}" for word, count in busy.items() if count)
    if urgencies[Urgency.IDLE]:
        counts[Urgency.IDLE] = f"{urgencies[Urgency.IDLE]} idle"
    return counts


def status_line(glance: Glance) -> str:
    """Return words such as `2 need you (shop 4m), 3 running`."""
    if glance.behind:
        return "the monitor is behind"
    rows = without_awaited_jobs(own_rows(glance.watches, glance.sessions, glance.now))
    counts = tally(rows)
    if rows and rows[0].standing.needs_attention:
        first = rows[0]
        name = (first.project or first.task)[:NAME_CHARS].strip()
        counts[first.standing.urgency] += f" ({name} {first.age})"
    if len(counts) > 1:
        counts.pop(Urgency.IDLE, None)  # Room is short, and it is the least news.
    return ", ".join(counts.values()) or "nothing running"
