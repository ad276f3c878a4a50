"""The week's reminders and steers: how they were rated, and how soon they were seen."""

from collections import Counter
from dataclasses import dataclass
from statistics import median

from fastapi import APIRouter, Response

from runtend.detect.jobs.state import Watch
from runtend.monitor.api.context import Monitor, TheMonitor
from runtend.monitor.dashboard.login import LoggedIn
from runtend.monitor.dashboard.render import PageRoute, page
from runtend.monitor.store.limits import RETENTION_S
from runtend.monitor.store.refs import StreamSubject
from runtend.monitor.store.watches.ratings import RATED_KINDS
from runtend.monitor.store.watches.records import WatchRecord
from runtend.monitor.store.watches.summaries import session_summary, watch_summary
from runtend.protocol.events import Seconds, Timestamp
from runtend.protocol.filters import Filter
from runtend.protocol.status import MessageStatus
from runtend.protocol.wording.phrases import job_name, session_name

router = APIRouter(route_class=PageRoute)

MOST_READ = 200


@dataclass(frozen=True)
class Told:
    """One row of the page."""

    message: MessageStatus
    owner: str
    name: str  # That of its job or session.
    path: str
    rating: str
    over_after_s: Seconds | None  # This is the time until the job recovered or ended.

    @property
    def seen_after_s(self) -> Seconds | None:
        if self.message.seen_at is None:
            return None
        return self.message.seen_at - self.message.at


@dataclass(frozen=True)
class Delays:
    count: int
    median_s: Seconds | None


@router.get("/week")
def week(visitor: LoggedIn, monitor: TheMonitor) -> Response:
    found = monitor.store.catalogue.with_messages(visitor.caller, Filter(limit=MOST_READ))
    since = monitor.store.now() - RETENTION_S
    told: list[Told] = []
    for subject in found.subjects:
        told += [each for each in _told(monitor, subject) if each.message.at >= since]

    return page(
        "week.html",
        visitor=visitor,
        told=sorted(told, key=lambda each: each.message.at, reverse=True),
        ratings=Counter(each.rating for each in told),
        seen=_delays([each.seen_after_s for each in told]),
        over=_delays([each.over_after_s for each in told]),
        left_out=found.total - len(found.refs),
    )


def _delays(seconds: list[Seconds | None]) -> Delays:
    known = [delay for delay in seconds if delay is not None]
    if not known:
        return Delays(0, None)
    return Delays(len(known), median(known))


def _told(monitor: Monitor, subject: StreamSubject) -> list[Told]:
    records = monitor.store.records
    owner = subject.owner
    mode = monitor.settings().mode
    now = monitor.store.now()
    if subject.is_session:
        session = records.session(owner, subject.id)
        if not session:
            return []
        name = session_name(session_summary(session, mode, now))
        path = f"/sessions/{owner}/{subject.id}"
        messages = records.steers(owner, subject.id)
        over_at = {}
    else:
        record = records.watch(owner, subject.id)
        if not record or record.spec.is_trial:
            return []
        name = job_name(watch_summary(record, mode, now))
        path = f"/watches/{owner}/{subject.id}"
        messages = records.messages(owner, subject.id)
        over_at = _over_at(record, records.watch_state(owner, record))

    told = []
    for message in messages:
        if message.kind not in RATED_KINDS:
            continue
        rating = _rating(monitor, owner, message)
        over_after_s = None
        if message.id in over_at and rating != "wrong":
            over_after_s = max(over_at[message.id] - message.at, 0)
        told.append(Told(message, owner, name, path, rating, over_after_s))
    return told


def _rating(monitor: Monitor, owner: str, message: MessageStatus) -> str:
    rated = monitor.store.ratings.get(owner, message.id)
    if rated:
        return rated.rating
    return ""


def _over_at(record: WatchRecord, watch: Watch) -> dict[str, Timestamp]:
    """Return, by a message's id, when its job recovered or ended."""
    over = {}
    # A job that is merely no longer watched may be in the same trouble still.
    if record.card.outcome in ("detached", "abandoned"):
        job_ended_at = None
    else:
        job_ended_at = record.ended_at

    for incident in [*watch.closed_incidents, *watch.incidents]:
        if incident.closed is not None and incident.closed_by == "recovery":
            over[incident.message] = watch.wall_time(incident.closed)
        elif job_ended_at and (incident.closed is None or incident.closed_by == "end"):
            over[incident.message] = job_ended_at
    return over
