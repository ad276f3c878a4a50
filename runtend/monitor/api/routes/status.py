"""How watches, sessions and the judge are doing. Of another member's, only an admin sees more than the team's list."""

from typing import Annotated

from fastapi import APIRouter, HTTPException, Query

from runtend.detect.sessions.status import supervision
from runtend.monitor.api import views
from runtend.monitor.api.context import Caller, Monitor, Owner, TheMonitor
from runtend.monitor.api.judge_probe import probe_judge
from runtend.monitor.store.limits import MAX_FINISHED_WATCHES, MAX_SESSIONS
from runtend.protocol.checks import Asked, Verdict
from runtend.protocol.filters import SessionFilter, WatchFilter
from runtend.protocol.status import (
    Forgotten,
    JudgeStatus,
    Overview,
    SessionPage,
    SessionStatus,
    SessionSummary,
    TeamWatch,
    WatchPage,
    WatchStatus,
    WatchSummary,
)

router = APIRouter(prefix="/v1", tags=["status"])

NO_WATCH = "you have no watch with this id"
NO_SESSION = "you have no session with this id"
TEAM_FINISHED = 5


@router.get("/status")
def overview(
    owner: Owner, monitor: TheMonitor, finished: Annotated[int, Query(ge=1, le=MAX_FINISHED_WATCHES)] = 20
) -> Overview:
    """All live watches, the latest `finished` ones, and the sessions."""
    return Overview(
        user=owner,
        now=monitor.store.now(),
        judge=judge_status(monitor, owner),
        watches=watches_of(monitor, owner, finished),
        sessions=sessions_of(monitor, owner, MAX_SESSIONS),
        rules=monitor.store.ratings.records(owner),
        mutes=list(monitor.store.mutes.active(owner).active),
    )


@router.get("/team")
def team(_: Caller, monitor: TheMonitor) -> list[TeamWatch]:
    """Everyone's live watches and latest finished ones, by owner, purpose and health."""
    watches = (watch for user in users(monitor) for watch in watches_of(monitor, user, TEAM_FINISHED))
    return [TeamWatch.model_validate(watch, from_attributes=True) for watch in watches]


@router.get("/watches")
def find_watches(wanted: Annotated[WatchFilter, Query()], caller: Caller, monitor: TheMonitor) -> WatchPage:
    """Everyone's: live ones by their start, then finished ones by their end. Of another's, only what `/team` shows."""
    store = monitor.store
    mode = monitor.settings().mode
    found = store.catalogue.watches(caller, wanted)
    now = store.now()
    watches = (views.watch_summary(record, mode, now) for record in store.records.watches_at(found.refs))
    visible = [
        w if caller.admin or w.owner == caller.name else TeamWatch.model_validate(w, from_attributes=True)
        for w in watches
    ]
    return WatchPage(total=found.total, now=now, watches=visible)


@router.get("/sessions")
def find_sessions(wanted: Annotated[SessionFilter, Query()], caller: Caller, monitor: TheMonitor) -> SessionPage:
    """The caller's own, or for an admin everyone's, by their last event."""
    store = monitor.store
    mode = monitor.settings().mode
    found = store.catalogue.sessions(caller, wanted)
    sessions = [views.session_summary(record, mode) for record in store.records.sessions_at(found.refs)]
    return SessionPage(total=found.total, now=store.now(), sessions=sessions)


@router.put("/watches/{watch}/seen", status_code=204)
def mark_seen(watch: str, owner: Owner, monitor: TheMonitor) -> None:
    """A watch that ended badly needs attention until then."""
    if not monitor.store.streams.notice(owner, watch):
        raise HTTPException(404, "you have no finished watch with this id")


@router.get("/watches/{watch}")
def watch_status(watch: str, owner: Owner, monitor: TheMonitor) -> WatchStatus:
    records = monitor.store.records
    if not (record := records.watch(owner, watch)):
        raise HTTPException(404, NO_WATCH)
    now = monitor.store.now()
    summary = views.watch_summary(record, monitor.settings().mode, now)
    checks = records.checks(owner, watch)
    messages = records.messages(owner, watch)
    return views.watch_status(summary, records.watch_state(owner, record), checks, messages, now)


@router.post("/watches/{watch}/check", status_code=202)
def check_now(watch: str, owner: Owner, monitor: TheMonitor) -> Asked:
    """Pull the next check forward."""
    return _ask(monitor, owner, watch, Asked(to="check"))


@router.delete("/watches/{watch}", status_code=202)
def stop_watching(watch: str, owner: Owner, monitor: TheMonitor) -> Asked:
    """End the watch, and tell its session. The job is not affected."""
    return _ask(monitor, owner, watch, Asked(to="dismiss"))


@router.get("/sessions/{session}")
def session_status(session: str, owner: Owner, monitor: TheMonitor) -> SessionStatus:
    records = monitor.store.records
    settings = monitor.settings()
    if not (record := records.session(owner, session)):
        raise HTTPException(404, NO_SESSION)
    state = records.supervised(owner, session)
    return SessionStatus(
        **dict(views.session_summary(record, settings.mode)),
        watches=[watch for watch in watches_of(monitor, owner, MAX_FINISHED_WATCHES) if watch.session == session],
        children=[child for child in sessions_of(monitor, owner, MAX_SESSIONS) if child.parent == session],
        pending=records.pending(owner, session),
        supervision=supervision(state, settings, monitor.store.now(), host_judges=record.opened.host_judges)
        if state
        else None,
        messages=records.steers(owner, session),
    )


@router.delete("/sessions/{session}")
def forget_session(session: str, owner: Owner, monitor: TheMonitor) -> Forgotten:
    """Delete the session's events, watches, messages, ratings and lessons, and the baselines of its jobs."""
    if (watches := monitor.store.streams.forget_session(owner, session)) is None:
        raise HTTPException(404, NO_SESSION)
    monitor.store.lessons.forget_session(owner, session)
    monitor.store.ratings.forget_session(owner, session)
    monitor.store.baselines.forget(owner, session)
    return Forgotten(watches=watches)


@router.post("/judge/test")
async def test_judge(caller: Caller, monitor: TheMonitor) -> Verdict:
    """Have a worker make one real call, on the caller's budget. With no judge set, `by` is `rules`."""
    return await probe_judge(caller.name, monitor, {})


def users(monitor: Monitor) -> list[str]:
    return sorted({info.name for info in monitor.store.tokens.all()})


def watches_of(monitor: Monitor, user: str, finished: int) -> list[WatchSummary]:
    mode = monitor.settings().mode
    now = monitor.store.now()
    return [views.watch_summary(record, mode, now) for record in monitor.store.records.watches(user, finished)]


def sessions_of(monitor: Monitor, user: str, count: int) -> list[SessionSummary]:
    mode = monitor.settings().mode
    return [views.session_summary(record, mode) for record in monitor.store.records.sessions(user, count)]


def judge_status(monitor: Monitor, user: str) -> JudgeStatus:
    spending = monitor.store.spending
    provider = monitor.settings().judge.provider
    return JudgeStatus(
        provider=provider,
        user_today=spending.today(user),
        team_today=spending.today(),
        host_today=spending.today(user, by_host=True),
    )


def _ask(monitor: Monitor, owner: str, watch: str, request: Asked) -> Asked:
    if not (monitor.store.records.watch(owner, watch) and monitor.store.streams.ask(owner, watch, request)):
        raise HTTPException(404, "you have no live watch with this id")
    return request
