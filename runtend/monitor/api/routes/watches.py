"""Watches. Of another member's, only an admin sees more than the team's list shows."""

from typing import Annotated

from fastapi import APIRouter, HTTPException, Query

from runtend.monitor.api import views
from runtend.monitor.api.context import Caller, Monitor, Owner, TheMonitor
from runtend.monitor.store.watches.summaries import watch_summary
from runtend.protocol.checks import Asked
from runtend.protocol.filters import WatchFilter
from runtend.protocol.status import WatchPage, WatchStatus

router = APIRouter(prefix="/v1", tags=["status"])

NO_WATCH = "you have no watch with this id"


@router.get("/watches")
def find_watches(wanted: Annotated[WatchFilter, Query()], caller: Caller, monitor: TheMonitor) -> WatchPage:
    """List everyone's watches: live ones by their start, and then finished ones by their end.

    Another member's watch has only the fields that `/team` shows, unless the caller is an admin.
    """
    store = monitor.store
    mode = monitor.settings().mode
    found = store.catalogue.watches(caller, wanted)
    now = store.now()
    records = store.records.watches_at(found.refs)
    watches = [views.as_shown_to(caller, watch_summary(record, mode, now)) for record in records]
    return WatchPage(total=found.total, now=now, watches=watches)


@router.put("/watches/{watch}/seen", status_code=204)
def mark_seen(watch: str, owner: Owner, monitor: TheMonitor) -> None:
    """Take the watch out of what needs attention, until it has new trouble or ends badly."""
    record = monitor.store.records.watch(owner, watch)
    if not record:
        raise HTTPException(404, NO_WATCH)
    monitor.store.streams.mark_seen(owner, watch, record.standing)


@router.get("/watches/{watch}")
def watch_status(watch: str, owner: Owner, monitor: TheMonitor) -> WatchStatus:
    records = monitor.store.records
    record = records.watch(owner, watch)
    if not record:
        raise HTTPException(404, NO_WATCH)

    now = monitor.store.now()
    summary = watch_summary(record, monitor.settings().mode, now)
    checks = records.checks(owner, watch)
    messages = records.messages(owner, watch)
    state = records.watch_state(owner, record)
    has_judge = monitor.settings().judge.is_the_monitors
    return views.watch_status(summary, state, checks, messages, now, monitor_has_judge=has_judge)


@router.post("/watches/{watch}/check", status_code=202)
def check_now(watch: str, owner: Owner, monitor: TheMonitor) -> Asked:
    """Pull the next check forward."""
    return _ask(monitor, owner, watch, Asked(to="check"))


@router.delete("/watches/{watch}", status_code=202)
def stop_watching(watch: str, owner: Owner, monitor: TheMonitor) -> Asked:
    """End the watch, and tell its session. The job is not affected."""
    return _ask(monitor, owner, watch, Asked(to="dismiss"))


def _ask(monitor: Monitor, owner: str, watch: str, request: Asked) -> Asked:
    store = monitor.store
    if not store.records.watch(owner, watch) or not store.streams.tell_watch(owner, watch, request):
        raise HTTPException(404, "you have no live watch with this id")
    return request
