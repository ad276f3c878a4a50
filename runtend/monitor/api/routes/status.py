"""How a member's work, the team's jobs and the judge are doing."""

from typing import Annotated

from fastapi import APIRouter, Query

from runtend.monitor.api import views
from runtend.monitor.api.context import Caller, Monitor, Owner, TheMonitor
from runtend.monitor.api.judge_probe import probe_judge
from runtend.monitor.api.routes.glance import MOST_UNSEEN
from runtend.monitor.store.limits import MAX_FINISHED_WATCHES, MAX_SESSIONS
from runtend.monitor.store.refs import make_ref
from runtend.monitor.store.watches.records import WatchRecord
from runtend.monitor.store.watches.summaries import session_summary, watch_summary
from runtend.protocol.attention import in_order
from runtend.protocol.checks import Verdict
from runtend.protocol.filters import WatchFilter
from runtend.protocol.status import JudgeStatus, Overview, TeamWatch, TokenInfo

router = APIRouter(prefix="/v1", tags=["status"])

USUAL_FINISHED = 20
TEAM_FINISHED = 5


@router.get("/status")
def overview(
    owner: Owner,
    caller: Caller,
    monitor: TheMonitor,
    finished: Annotated[int, Query(ge=1, le=MAX_FINISHED_WATCHES)] = USUAL_FINISHED,
) -> Overview:
    """List all live watches, the latest `finished` ones, unseen failures and the sessions, the most urgent first."""
    store = monitor.store
    mode = monitor.settings().mode
    now = store.now()
    watches = [watch_summary(record, mode, now) for record in _own_watches(owner, finished, caller, monitor)]
    sessions = [session_summary(record, mode, now) for record in store.records.sessions(owner, MAX_SESSIONS)]
    return Overview(
        user=owner,
        now=now,
        judge=judge_status(monitor, owner),
        watches=in_order(watches, now),
        sessions=in_order(sessions, now),
        rules=store.ratings.records(owner),
        mutes=list(store.mutes.active(owner).active),
    )


def _own_watches(owner: str, finished: int, caller: TokenInfo, monitor: Monitor) -> list[WatchRecord]:
    records = monitor.store.records
    latest = records.watches(owner, finished)
    unseen = monitor.store.catalogue.watches(caller, WatchFilter(state="attention", owner=owner, limit=MOST_UNSEEN))
    listed = {make_ref(owner, watch.spec.watch) for watch in latest}
    return latest + records.watches_at([ref for ref in unseen.refs if ref not in listed])


@router.get("/team")
def team(_: Caller, monitor: TheMonitor) -> list[TeamWatch]:
    """List everyone's live watches and latest finished ones, with only their owner, purpose and health."""
    store = monitor.store
    mode = monitor.settings().mode
    now = store.now()
    users = sorted({token.name for token in store.tokens.all()})

    watches = []
    for user in users:
        for record in store.records.watches(user, TEAM_FINISHED):
            watches.append(views.team_watch(watch_summary(record, mode, now)))
    return watches


@router.post("/judge/test")
async def test_judge(caller: Caller, monitor: TheMonitor) -> Verdict:
    """Have a worker make one real call, on the caller's budget. With no judge set, `by` is `rules`."""
    return await probe_judge(caller.name, monitor, {})


def judge_status(monitor: Monitor, user: str) -> JudgeStatus:
    spending = monitor.store.spending
    return JudgeStatus(
        provider=monitor.settings().judge.provider,
        user_today=spending.today(user),
        team_today=spending.today(),
        host_today=spending.today(user, by_host=True),
    )
