"""How a member's work, the team's jobs and the judge are doing."""

from typing import Annotated

from fastapi import APIRouter, Query

from runtend.monitor.api import views
from runtend.monitor.api.context import Caller, Monitor, Owner, TheMonitor
from runtend.monitor.api.judge_probe import probe_judge
from runtend.monitor.store.limits import MAX_FINISHED_WATCHES, MAX_SESSIONS
from runtend.monitor.store.watches.summaries import session_summary, watch_summary
from runtend.protocol.checks import Verdict
from runtend.protocol.status import JudgeStatus, Overview, TeamWatch

router = APIRouter(prefix="/v1", tags=["status"])

USUAL_FINISHED = 20
TEAM_FINISHED = 5


@router.get("/status")
def overview(
    owner: Owner, monitor: TheMonitor, finished: Annotated[int, Query(ge=1, le=MAX_FINISHED_WATCHES)] = USUAL_FINISHED
) -> Overview:
    """List all live watches, the latest `finished` ones, and the sessions."""
    store = monitor.store
    mode = monitor.settings().mode
    now = store.now()
    return Overview(
        user=owner,
        now=now,
        judge=judge_status(monitor, owner),
        watches=[watch_summary(record, mode, now) for record in store.records.watches(owner, finished)],
        sessions=[session_summary(record, mode, now) for record in store.records.sessions(owner, MAX_SESSIONS)],
        rules=store.ratings.records(owner),
        mutes=list(store.mutes.active(owner).active),
    )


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
