"""The week's reminders and steers: how they were rated, and how soon they were seen."""

from collections import Counter
from dataclasses import dataclass
from statistics import median

from fastapi import APIRouter, Response

from runtend.detect.jobs.state import Watch
from runtend.monitor.api.context import Monitor, TheMonitor
from runtend.monitor.dashboard.login import LoggedIn
from runtend.monitor.dashboard.render import PageRoute, page
from runtend.monitor.store import keys
from runtend.monitor.store.limits import RETENTION_S
from runtend.monitor.store.watches.records import WatchRecord
from runtend.protocol.events import Seconds, Timestamp
from runtend.protocol.filters import Filter
from runtend.protocol.status import MessageStatus

router = APIRouter(route_class=PageRoute)

MOST_READ = 200


@dataclass(frozen=True)
class Told:
    message: MessageStatus
    owner: str
    path: str
    rating: str
    over_after_s: Seconds | None  # Until the job recovered or ended.

    @property
    def seen_after_s(self) -> Seconds | None:
        if self.message.seen_at is None:
            return None
        return self.message.seen_at - self.message.at


@router.get("/week")
def week(visitor: LoggedIn, monitor: TheMonitor) -> Response:
    found = monitor.store.catalogue.with_messages(visitor.caller, Filter(limit=MOST_READ))
    since = monitor.store.now() - RETENTION_S
    told = [each for ref in found.refs for each in _told(monitor, ref) if each.message.at >= since]
    seen = [each.seen_after_s for each in told if each.seen_after_s is not None]
    over = [each.over_after_s for each in told if each.over_after_s is not None]
    return page(
        "week.html",
        visitor=visitor,
        told=sorted(told, key=lambda each: -each.message.at),
        ratings=Counter(each.rating for each in told),
        seen=(len(seen), median(seen) if seen else None),
        over=(len(over), median(over) if over else None),
        left_out=found.total - len(found.refs),
    )


def _told(monitor: Monitor, ref: str) -> list[Told]:
    records = monitor.store.records
    owner = keys.owner(ref)
    name = keys.name(ref)
    over: dict[str, Timestamp] = {}
    if keys.is_session(ref):
        path = f"/sessions/{owner}/{name}"
        messages = records.steers(owner, name)
    else:
        record = records.watch(owner, name)
        if not record or record.spec.is_trial:
            return []
        path = f"/watches/{owner}/{name}"
        messages = records.messages(owner, name)
        over = _over_at(record, records.watch_state(owner, record))
    told = []
    for message in messages:
        if message.kind in ("reminder", "steer"):
            rated = monitor.store.ratings.get(owner, message.id)
            if rated:
                rating = rated.rating
            else:
                rating = ""
            over_after_s = None
            if message.id in over and rating != "wrong":
                over_after_s = max(over[message.id] - message.at, 0)
            told.append(Told(message, owner, path, rating, over_after_s))
    return told


def _over_at(record: WatchRecord, watch: Watch) -> dict[str, Timestamp]:
    """By message, when its job recovered or ended. Of the closed incidents, only the latest is kept."""
    over = {}
    # A job that is merely no longer watched may be in the same trouble still.
    if record.card.outcome in ("detached", "abandoned"):
        job_ended_at = None
    else:
        job_ended_at = record.ended_at
    last = watch.last_incident
    if last and last.closed is not None and last.closed_by == "recovery":
        over[last.message] = watch.wall_time(last.closed)
    if job_ended_at:
        over |= {incident.message: job_ended_at for incident in watch.incidents}
        if last and last.closed_by == "end":
            over[last.message] = job_ended_at
    return over
