"""Sessions. Only an admin sees another member's."""

from typing import Annotated

from fastapi import APIRouter, HTTPException, Query

from runtend.detect.hidden_failure import HiddenFailure
from runtend.detect.sessions.status import supervision
from runtend.monitor.api.context import Caller, Owner, TheMonitor
from runtend.monitor.store.watches.summaries import session_summary, watch_summary
from runtend.protocol.filters import SessionFilter
from runtend.protocol.messages import Reminding
from runtend.protocol.status import Forgotten, SessionPage, SessionStatus

router = APIRouter(prefix="/v1", tags=["status"])

NO_SESSION = "you have no session with this id"


@router.get("/sessions")
def find_sessions(wanted: Annotated[SessionFilter, Query()], caller: Caller, monitor: TheMonitor) -> SessionPage:
    """List the caller's own sessions, or for an admin everyone's, by their last event."""
    store = monitor.store
    mode = monitor.settings().mode
    found = store.catalogue.sessions(caller, wanted)
    now = store.now()
    sessions = [session_summary(record, mode, now) for record in store.records.sessions_at(found.refs)]
    return SessionPage(total=found.total, now=now, sessions=sessions)


@router.get("/sessions/{session}")
def session_status(session: str, owner: Owner, monitor: TheMonitor) -> SessionStatus:
    records = monitor.store.records
    settings = monitor.settings()
    record = records.session(owner, session)
    if not record:
        raise HTTPException(404, NO_SESSION)

    state = records.supervised(owner, session)
    watches, children = records.in_session(owner, session)
    now = monitor.store.now()
    supervised = None
    if state:
        supervised = supervision(state, settings, now, host_judges=record.opened.host_judges)
    return SessionStatus(
        **dict(session_summary(record, settings.mode, now)),
        watches=[watch_summary(watch, settings.mode, now) for watch in watches],
        children=[session_summary(child, settings.mode, now) for child in children],
        pending=records.pending(owner, session),
        supervision=supervised,
        messages=records.steers(owner, session),
    )


@router.get("/sessions/{session}/reminding", tags=["link"])
def reminding(session: str, caller: Caller, monitor: TheMonitor) -> Reminding:
    """Say whether the session's link may tell it of a failure behind a filter."""
    store = monitor.store
    settings = monitor.settings()
    record = store.records.session(caller.name, session)
    if not record:
        raise HTTPException(404, NO_SESSION)

    wrong = []
    state = store.records.supervised(caller.name, session)
    if state:
        wrong = state.wrong
    return Reminding(
        mode=record.mode or settings.mode,
        enabled=HiddenFailure.settings_in(settings.watch).enabled,
        muted=store.mutes.active(caller.name).cover(HiddenFailure.NAME, session),
        wrong=wrong,
    )


@router.put("/sessions/{session}/seen", status_code=204)
def mark_session_seen(session: str, owner: Owner, monitor: TheMonitor) -> None:
    """Take the session out of what needs attention, until something new happens in it. This answers no prompt."""
    record = monitor.store.records.session(owner, session)
    if not record:
        raise HTTPException(404, NO_SESSION)
    if record.card:
        monitor.store.streams.mark_session_seen(owner, session, record.card.standing)


@router.delete("/sessions/{session}")
def forget_session(session: str, owner: Owner, monitor: TheMonitor) -> Forgotten:
    """Delete the session's events, watches, messages, ratings and lessons, and the baselines of its jobs."""
    store = monitor.store
    watches = store.streams.forget_session(owner, session)
    if watches is None:
        raise HTTPException(404, NO_SESSION)
    store.lessons.forget_session(owner, session)
    store.ratings.forget_session(owner, session)
    store.baselines.forget(owner, session)
    return Forgotten(watches=watches)
