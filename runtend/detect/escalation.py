"""When a job's owner must be told, because no agent is dealing with it."""

import hashlib
import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Literal

from runtend.detect.jobs.history.earlier_runs import last_metrics
from runtend.detect.jobs.state import Watch
from runtend.detect.jobs.telling.endings import AT_THE_KEYBOARD_S, ending
from runtend.detect.jobs.telling.outcome import outcome_of
from runtend.detect.jobs.telling.outgoing import Outgoing
from runtend.protocol.checks import LOST_AFTER_S
from runtend.protocol.events import Seconds
from runtend.protocol.messages import PENDING, Message, Receipt
from runtend.protocol.model import Model
from runtend.protocol.settings import EscalationSettings
from runtend.text.display import UNTRUSTED, brief, duration, quote

AGENT_GRACE_S = 60  # For an agent that is there to show it by polling for its messages.
STILL_THERE_S = 35  # A link that polls this long after an alarm did not end with the job, as its last poll may not.
REVIEW_EVERY_S = 15  # The settings may change while an alarm waits.
RETRIES = 8


class Alarm(Model):
    """Trouble that will be escalated if it is still unattended later."""

    id: str
    about: Literal["incident", "ending", "contact", "wanted_ending"]
    watch: str
    session: str
    job: str
    machine: str
    summary: str
    cause: str = ""
    evidence: list[str] = []
    message: str | None = None
    in_terminal: bool = False


@dataclass(frozen=True)
class AlarmChanges:
    raised: Sequence[Alarm] = ()
    cleared: Sequence[str] = ()  # Whoever was told of these is owed an all-clear.
    dropped: Sequence[str] = ()  # These are over with no recovery, so none is owed.


@dataclass(frozen=True)
class Situation:
    age_s: Seconds
    receipt: Receipt | None
    polled_after_s: Seconds  # From the alarm to its session's latest poll.
    muted: bool


@dataclass(frozen=True)
class Escalated:
    """How far an alarm has got."""

    told: list[str]  # The destinations that have had the alarm, and no all-clear.
    attempts: int
    again_in_s: Seconds | None = None


def standing_alarms(watch: Watch, sent: list[Message], settings: EscalationSettings) -> list[Alarm]:
    spec = watch.spec
    name = spec.purpose or spec.command or spec.scheduler
    alarm = partial(
        Alarm, watch=spec.watch, session=spec.session, job=name, machine=spec.machine, in_terminal=spec.in_terminal
    )
    alarms = [
        alarm(id=said, about="incident", summary=seen.summary, cause=seen.kind, evidence=seen.evidence, message=said)
        for seen, said in ((incident.finding, incident.message) for incident in watch.incidents)
    ]
    if (event := watch.ended) and (end := outcome_of(watch)):
        ran_s = watch.clock - watch.waited_until
        wanted = (spec.notify or 0 < settings.notify_over_s <= ran_s) and event.how in ("exited", "vanished", "stopped")
        if event.unattended and alarms and not wanted and event.how != "detached":
            return alarms[:1]  # It may have been sent already, and one alert is enough.
        at_the_keyboard = spec.end_is_seen and not (spec.job or event.unattended) and ran_s < AT_THE_KEYBOARD_S
        if not wanted and (not end.lost or at_the_keyboard):
            return []
        if sent:
            said = sent[-1].id
        else:
            said = next((incident.message for incident in watch.incidents), None)
        how = f"the job {ending(event).words}" + f" after {duration(ran_s)}" * wanted
        words = [how, *(each.summary for each in alarms)]
        metrics = ", ".join(f"{name} {value:.4g}" for name, value in last_metrics(watch).items())
        lines = [*watch.last_lines(), *[f"last metrics: {metrics}"] * bool(wanted and metrics)]
        about: Literal["ending", "wanted_ending"] = "wanted_ending" if wanted else "ending"
        return [alarm(id=f"{spec.watch}.end", about=about, summary="; ".join(words), evidence=lines, message=said)]
    if watch.contact_lost and not spec.automatic and not spec.may_sleep:
        # Named after the machine, so that all its watches raise one alarm.
        name = f"machine-{hashlib.sha256(spec.machine.encode()).hexdigest()[:12]}"
        alarms.append(alarm(id=name, about="contact", summary="contact with the job's machine is lost"))
    return alarms


def update_alarms(watch: Watch, out: Outgoing, settings: EscalationSettings) -> AlarmChanges:
    standing = standing_alarms(watch, out.send, settings)
    not_recovered = {incident.message for incident in out.closed if incident.closed_by != "recovery"}
    before = watch.alarms
    watch.alarms = [alarm.id for alarm in standing]
    over = [name for name in before if name not in watch.alarms]
    raised = [alarm for alarm in standing if alarm.id not in before]
    if watch.ended and (watch.incidents or ending(watch.ended).outcome != "succeeded"):
        return AlarmChanges(raised, dropped=over)
    cleared = [name for name in over if name not in not_recovered]
    return AlarmChanges(raised, cleared, dropped=[name for name in over if name in not_recovered])


def review(alarm: Alarm, now: Situation, settings: EscalationSettings) -> str | Seconds | None:
    """Why to tell the owner now, or the seconds to wait, or None if there is no need."""
    unseen = now.receipt in PENDING
    not_seen = (settings.unseen_after_s, f"The agent has not seen the reminder in {duration(now.age_s)}.")
    if now.muted:
        return None
    nobody_there = alarm.in_terminal or (now.age_s >= AGENT_GRACE_S and now.polled_after_s <= STILL_THERE_S)
    if alarm.about == "wanted_ending":
        return "You asked to hear of its end."
    if alarm.about == "incident" and unseen and (nobody_there or now.age_s < AGENT_GRACE_S < settings.unseen_after_s):
        limit = min(AGENT_GRACE_S, settings.unseen_after_s)
        reason = "Nobody was there to see the reminder."
    elif alarm.about == "contact":
        lost_s = now.age_s + LOST_AFTER_S
        limit = settings.lost_after_s - LOST_AFTER_S
        reason = f"Nothing has been heard for {duration(lost_s)}."
    elif alarm.about == "incident":
        still_open = (settings.open_after_s, f"It is still going on after {duration(now.age_s)}.")
        if unseen:
            limit, reason = min(not_seen, still_open)
        else:
            limit, reason = still_open
    elif now.age_s < AGENT_GRACE_S or nobody_there:
        limit = AGENT_GRACE_S
        reason = f"{'Nobody' if alarm.in_terminal else 'No agent'} was there to hear of it."
    elif unseen:
        limit, reason = not_seen
    else:
        return None
    if now.age_s >= limit:
        return reason
    return min(limit - now.age_s, REVIEW_EVERY_S)


def notification(alarm: Alarm, owner: str, reason: str | None, public_url: str | None) -> tuple[str, str]:
    """A title and a body. With no reason, the all-clear."""
    if public_url:
        more = f"{public_url.rstrip('/')}/watches/{owner}/{alarm.watch}"
    else:
        more = f"runtend status {alarm.watch}"
    lines = [f'{owner}\'s job "{brief(alarm.job, 160)}" on {brief(alarm.machine, 80)}.']
    if reason:
        lines += [reason, *([UNTRUSTED, *quote(alarm.evidence[-6:], 200)] if alarm.evidence else [])]
    title = f"[runtend] {'' if reason else 'recovered: '}{brief(alarm.summary, 200)}"
    return _no_mentions(title), "\n".join([*map(_no_mentions, lines), f"More: {more}"])


def _no_mentions(text: str) -> str:
    """A log's `@everyone` must call nobody, nor Feishu's `<at user_id="all">`."""
    return re.sub(r"(?i)<(?=at\s)", "＜", text.replace("@", "＠"))


def after_sending(before: Escalated, reached: list[str], *, all_clear: bool, failed: bool) -> Escalated:
    if all_clear:
        told = [name for name in before.told if name not in reached]
    else:
        told = [*before.told, *reached]
    if failed and before.attempts < RETRIES:
        retry_s = min(10 * 2.0**before.attempts, 900)
    else:
        retry_s = None
    return Escalated(told, before.attempts + failed, retry_s)
