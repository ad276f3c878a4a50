"""Tells a job's owner of trouble that no agent is dealing with, and of its end."""

import logging

from runtend.core.escalation import Situation, letter, retry_in, review
from runtend.core.events import Seconds
from runtend.core.settings import Settings
from runtend.notify import notify
from runtend.store import Store
from runtend.store.alarms import AlarmLease
from runtend.store.dispatch import ESCALATE_TASK

from .context import Context, task, worker_context

log = logging.getLogger(__name__)


@task(ESCALATE_TASK)
def escalate(alarm: str) -> None:
    run_escalation(worker_context(), alarm)


def run_escalation(context: Context, ref: str) -> None:
    store, settings = context.store, context.settings()
    if lease := store.alarms.claim(ref):
        store.alarms.commit(lease, _act(store, settings, lease))


def _act(store: Store, settings: Settings, lease: AlarmLease) -> Seconds | None:
    """Returns when to look again."""
    alarm, known = lease.alarm, settings.escalation.destinations
    if lease.recovered:
        reason, owed = None, [name for name in lease.told if name in known]
    else:
        muted = store.mutes.active(lease.user).cover(alarm.cause, alarm.watch, alarm.session)
        verdict = review(alarm, Situation(lease.age_s, lease.receipt, lease.agent_there, muted), settings.escalation)
        if not isinstance(verdict, str):
            return verdict
        picked = store.overrides.preferences(lease.user).destinations(settings)
        reason, owed = verdict, [name for name in picked if name not in lease.told]
    failed = False
    for name in owed:
        if problem := notify(known[name], *letter(alarm, lease.user, reason, settings.public_url)):
            log.warning("could not escalate %s to %s: %s", lease.ref, name, problem)
        else:
            lease.told = [*lease.told, name] if reason else [other for other in lease.told if other != name]
        store.vitals.count("escalation_errors" if problem else "escalations")
        failed |= bool(problem)
    lease.attempts += failed
    return retry_in(lease.attempts - 1) if failed else None
