"""The caller's own watches and sessions. Anyone else's do not exist here."""

from typing import Annotated

from fastapi import APIRouter, HTTPException, Query

from runtend.api import views
from runtend.api.context import Caller, Monitor, TheMonitor
from runtend.core.sessions.status import supervision
from runtend.core.status import Forgotten, JudgeStatus, Overview, SessionStatus, WatchStatus, WatchSummary
from runtend.store.limits import MAX_FINISHED_WATCHES, MAX_SESSIONS

router = APIRouter(prefix="/v1", tags=["status"])


@router.get("/status")
def overview(
    caller: Caller, monitor: TheMonitor, finished: Annotated[int, Query(ge=1, le=MAX_FINISHED_WATCHES)] = 20
) -> Overview:
    """All live watches, the latest `finished` ones, and the sessions."""
    sessions = monitor.store.records.sessions(caller.name, MAX_SESSIONS)
    return Overview(
        user=caller.name,
        now=monitor.store.now(),
        judge=JudgeStatus(
            provider=monitor.settings().judge.provider,
            user_today=monitor.store.spending.today(caller.name),
            team_today=monitor.store.spending.today(),
        ),
        watches=_watches(monitor, caller.name, finished),
        sessions=[views.session_summary(session, monitor.settings().mode) for session in sessions],
        mutes=list(monitor.store.mutes.active(caller.name).active),
    )


@router.get("/watches/{watch}")
def watch_status(watch: str, caller: Caller, monitor: TheMonitor) -> WatchStatus:
    records = monitor.store.records
    if not (record := records.watch(caller.name, watch)):
        raise HTTPException(404, "you have no watch with this id")
    summary = views.watch_summary(record, monitor.settings().mode, monitor.store.now())
    checks, messages = records.checks(caller.name, watch), records.messages(caller.name, watch)
    return views.watch_status(summary, record.watch, checks, messages)


@router.get("/sessions/{session}")
def session_status(session: str, caller: Caller, monitor: TheMonitor) -> SessionStatus:
    if not (opened := monitor.store.records.session(caller.name, session)):
        raise HTTPException(404, "you have no session with this id")
    state = monitor.store.records.supervised(caller.name, session)
    return SessionStatus(
        **dict(views.session_summary(opened, monitor.settings().mode)),
        watches=[watch for watch in _watches(monitor, caller.name, 100) if watch.session == session],
        pending=monitor.store.records.pending(caller.name, session),
        supervision=supervision(state, monitor.settings(), monitor.store.now()) if state else None,
        messages=monitor.store.records.steers(caller.name, session),
    )


@router.delete("/sessions/{session}")
def forget_session(session: str, caller: Caller, monitor: TheMonitor) -> Forgotten:
    """Delete the session's events, watches and messages."""
    if (watches := monitor.store.streams.forget_session(caller.name, session)) is None:
        raise HTTPException(404, "you have no session with this id")
    return Forgotten(watches=watches)


def _watches(monitor: Monitor, user: str, finished: int) -> list[WatchSummary]:
    mode, now = monitor.settings().mode, monitor.store.now()
    return [views.watch_summary(record, mode, now) for record in monitor.store.records.watches(user, finished)]
