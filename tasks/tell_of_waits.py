"""Tells a person of the agents that wait for them: at their destinations, or else on their desktop."""

from dataclasses import replace

from runtend.detect.escalation.alerts import Escalated, after_sending
from runtend.detect.escalation.wait_alerts import for_desktop, for_destination
from runtend.detect.escalation.waits import WaitingSession, plan
from runtend.monitor.store import Store
from runtend.monitor.store.connection.dispatch import WAITS_TASK
from runtend.protocol.settings import Settings

from .context import TaskContext, task, worker_context
from .sending import send_alert

LATEST_SESSIONS = 50  # Those last heard from are searched for the person's other machines.


@task(WAITS_TASK)
def tell_of_waits(user: str) -> None:
    run_telling(worker_context(), user)


def run_telling(context: TaskContext, user: str) -> None:
    store = context.store
    settings = context.settings()
    lease = store.waits.claim(user)
    if not lease:
        return

    planned = plan(lease.waits, settings.escalation.needs_you_s)
    outcomes = {wait.opened.session: replace(wait.so_far, again_in_s=None) for wait in planned.drop}
    if planned.tell:
        outcomes |= _tell(store, settings, user, planned.tell)

    delays = [planned.again_in_s, *(outcome.again_in_s for outcome in outcomes.values())]
    again_in_s = min((delay for delay in delays if delay is not None), default=None)
    store.waits.commit(lease, outcomes, again_in_s)


def _tell(store: Store, settings: Settings, user: str, waits: list[WaitingSession]) -> dict[str, Escalated]:
    """Send one message to each destination that is owed one. Return how far each session's wait has got."""
    picked = store.overrides.preferences(user).destinations(settings)
    reached = []
    for name in picked:
        owed = [wait for wait in waits if name not in wait.so_far.told]
        if not owed or send_alert(store, settings, name, *for_destination(owed, user, settings.public_url)):
            reached.append(name)

    new = [wait for wait in waits if not wait.so_far.attempts]
    if new and not reached:  # A network that has killed a turn may cut off the destinations too.
        _show_on_desktops(store, user, new)

    outcomes = {}
    for wait in waits:
        newly_reached = [name for name in reached if name not in wait.so_far.told]
        failed = reached != picked
        outcomes[wait.opened.session] = after_sending(wait.so_far, newly_reached, all_clear=False, failed=failed)
    return outcomes


def _show_on_desktops(store: Store, user: str, waits: list[WaitingSession]) -> None:
    """Show one line on each machine where the person has an agent, since the one that waits may be on a server."""
    now = store.now()
    by_machine = {wait.opened.machine: wait.opened.session for wait in waits}
    for record in store.records.sessions(user, LATEST_SESSIONS):
        if record.opened.has_agent and record.condition(now) not in ("ended", "lost_contact"):
            by_machine.setdefault(record.opened.machine, record.opened.session)

    for session in by_machine.values():
        store.waits.show_on_desktop(user, session, for_desktop(waits))
