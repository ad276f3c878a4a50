"""When a job's owner must be told, because no agent is dealing with it."""

import hashlib
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from runtend.detect.jobs.history.earlier_runs import last_metrics
from runtend.detect.jobs.state import Incident, Watch
from runtend.detect.jobs.telling.endings import AT_THE_KEYBOARD_S, ending
from runtend.detect.jobs.telling.outcome import outcome_of
from runtend.detect.jobs.telling.outgoing import Outgoing
from runtend.protocol.checks import LOST_AFTER_S
from runtend.protocol.events import Ended, Seconds
from runtend.protocol.messages import PENDING, Message, Receipt
from runtend.protocol.model import Model
from runtend.protocol.settings import EscalationSettings
from runtend.text.display import UNTRUSTED, brief, duration, quote

AGENT_GRACE_S = 60  # For an agent that is there to show it by polling for its messages.
STILL_THERE_S = 35  # A link that polls this long after an alarm did not end with the job, as its last poll may not.
REVIEW_EVERY_S = 15  # The settings may change while an alarm waits.
RETRIES = 8
FIRST_RETRY_S = 10
LONGEST_RETRY_S = 900

About = Literal["incident", "ending", "contact", "wanted_ending"]


class Alarm(Model):
    """Trouble that will be escalated if it is still unattended later."""

    id: str
    about: About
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


@dataclass(frozen=True, order=True)
class Deadline:
    """The age at which an alarm is sent to its owner, and the reason that they are given."""

    age_s: Seconds
    reason: str


@dataclass(frozen=True)
class Escalated:
    """How far an alarm has got."""

    told: list[str]  # The destinations that have had the alarm, and no all-clear.
    attempts: int
    again_in_s: Seconds | None = None


def standing_alarms(watch: Watch, sent: list[Message], settings: EscalationSettings) -> list[Alarm]:
    """Return the alarms that a watch calls for now. `sent` holds the messages of the current digest."""
    alarms = [_incident_alarm(watch, incident) for incident in watch.incidents]
    if watch.ended:
        return _alarms_at_the_end(watch, watch.ended, alarms, sent, settings)
    if watch.contact_lost and not watch.spec.automatic and not watch.spec.may_sleep:
        alarms.append(_contact_alarm(watch))
    return alarms


def _alarm(watch: Watch, alarm_id: str, about: About, summary: str) -> Alarm:
    spec = watch.spec
    return Alarm(
        id=alarm_id,
        about=about,
        summary=summary,
        watch=spec.watch,
        session=spec.session,
        job=spec.purpose or spec.command or spec.scheduler,
        machine=spec.machine,
        in_terminal=spec.in_terminal,
    )


def _incident_alarm(watch: Watch, incident: Incident) -> Alarm:
    finding = incident.finding
    alarm = _alarm(watch, incident.message, "incident", finding.summary)
    return alarm.model_copy(update={"cause": finding.kind, "evidence": finding.evidence, "message": incident.message})


def _contact_alarm(watch: Watch) -> Alarm:
    # It is named after the machine, so that all the machine's watches raise one alarm.
    machine = hashlib.sha256(watch.spec.machine.encode()).hexdigest()[:12]
    return _alarm(watch, f"machine-{machine}", "contact", "contact with the job's machine is lost")


def _alarms_at_the_end(
    watch: Watch, ended: Ended, incident_alarms: list[Alarm], sent: list[Message], settings: EscalationSettings
) -> list[Alarm]:
    spec = watch.spec
    ran_s = watch.clock - watch.waited_until
    asked_to_hear = spec.notify or 0 < settings.notify_over_s <= ran_s
    if asked_to_hear and ended.how in ("exited", "vanished", "stopped"):
        return [_ending_alarm(watch, ended, "wanted_ending", sent)]

    if ended.unattended and incident_alarms and ended.how != "detached":
        return incident_alarms[:1]  # It may have been sent already, and one alert is enough.

    end = outcome_of(watch)
    at_the_keyboard = spec.end_is_seen and not spec.job and not ended.unattended and ran_s < AT_THE_KEYBOARD_S
    if end and end.lost and not at_the_keyboard:
        return [_ending_alarm(watch, ended, "ending", sent)]
    return []


def _ending_alarm(watch: Watch, ended: Ended, about: About, sent: list[Message]) -> Alarm:
    how = f"the job {ending(ended).words}"
    evidence = watch.last_lines()
    if about == "wanted_ending":
        how += f" after {duration(watch.clock - watch.waited_until)}"
        metrics = [f"{name} {value:.4g}" for name, value in last_metrics(watch).items()]
        if metrics:
            evidence.append(f"last metrics: {', '.join(metrics)}")

    message = None
    if sent:
        message = sent[-1].id
    elif watch.incidents:
        message = watch.incidents[0].message

    troubles = [incident.finding.summary for incident in watch.incidents]
    alarm = _alarm(watch, f"{watch.spec.watch}.end", about, "; ".join([how, *troubles]))
    return alarm.model_copy(update={"evidence": evidence, "message": message})


def update_alarms(watch: Watch, out: Outgoing, settings: EscalationSettings) -> AlarmChanges:
    """Note on the watch which alarms stand now, and return how that differs from before."""
    standing = standing_alarms(watch, out.send, settings)
    before = watch.alarms
    watch.alarms = [alarm.id for alarm in standing]
    raised = [alarm for alarm in standing if alarm.id not in before]
    over = [name for name in before if name not in watch.alarms]

    if watch.ended and (watch.incidents or ending(watch.ended).outcome != "succeeded"):
        return AlarmChanges(raised, dropped=over)

    not_recovered = {incident.message for incident in out.closed if incident.closed_by != "recovery"}
    cleared = [name for name in over if name not in not_recovered]
    dropped = [name for name in over if name in not_recovered]
    return AlarmChanges(raised, cleared, dropped)


def review(alarm: Alarm, now: Situation, settings: EscalationSettings) -> str | Seconds | None:
    """Return the reason to tell the owner now, or the seconds to wait, or None if they need not be told."""
    if now.muted:
        return None
    deadline = _deadline(alarm, now, settings)
    if deadline is None:
        return None
    if now.age_s >= deadline.age_s:
        return deadline.reason
    return min(deadline.age_s - now.age_s, REVIEW_EVERY_S)


def _deadline(alarm: Alarm, now: Situation, settings: EscalationSettings) -> Deadline | None:
    match alarm.about:
        case "wanted_ending":
            return Deadline(now.age_s, "You asked to hear of its end.")
        case "contact":
            # The alarm was raised when the link had been silent for a while already.
            silent_s = now.age_s + LOST_AFTER_S
            return Deadline(settings.lost_after_s - LOST_AFTER_S, f"Nothing has been heard for {duration(silent_s)}.")
        case "incident":
            return _incident_deadline(alarm, now, settings)
        case "ending":
            return _ending_deadline(alarm, now, settings)


def _incident_deadline(alarm: Alarm, now: Situation, settings: EscalationSettings) -> Deadline:
    still_open = Deadline(settings.open_after_s, f"It is still going on after {duration(now.age_s)}.")
    if now.receipt not in PENDING:
        return still_open
    too_soon_to_tell = now.age_s < AGENT_GRACE_S < settings.unseen_after_s
    if too_soon_to_tell or _nobody_is_there(alarm, now):
        return Deadline(min(AGENT_GRACE_S, settings.unseen_after_s), "Nobody was there to see the reminder.")
    return min(_unseen_deadline(now, settings), still_open)


def _ending_deadline(alarm: Alarm, now: Situation, settings: EscalationSettings) -> Deadline | None:
    if alarm.in_terminal:
        return Deadline(AGENT_GRACE_S, "Nobody was there to hear of it.")
    if now.age_s < AGENT_GRACE_S or _nobody_is_there(alarm, now):
        return Deadline(AGENT_GRACE_S, "No agent was there to hear of it.")
    if now.receipt in PENDING:
        return _unseen_deadline(now, settings)
    return None


def _unseen_deadline(now: Situation, settings: EscalationSettings) -> Deadline:
    return Deadline(settings.unseen_after_s, f"The agent has not seen the reminder in {duration(now.age_s)}.")


def _nobody_is_there(alarm: Alarm, now: Situation) -> bool:
    if alarm.in_terminal:
        return True
    return now.age_s >= AGENT_GRACE_S and now.polled_after_s <= STILL_THERE_S


def notification(alarm: Alarm, owner: str, reason: str | None, public_url: str | None) -> tuple[str, str]:
    """Return the title and the body of an alert. With no reason, they are those of its all-clear."""
    summary = brief(alarm.summary, 200)
    lines = [f'{owner}\'s job "{brief(alarm.job, 160)}" on {brief(alarm.machine, 80)}.']
    if reason:
        title = f"[runtend] {summary}"
        lines.append(reason)
        if alarm.evidence:
            lines += [UNTRUSTED, *quote(alarm.evidence[-6:], 200)]
    else:
        title = f"[runtend] recovered: {summary}"

    body = [_no_mentions(line) for line in lines]
    if public_url:
        body.append(f"More: {public_url.rstrip('/')}/watches/{owner}/{alarm.watch}")
    else:
        body.append(f"More: runtend status {alarm.watch}")
    return _no_mentions(title), "\n".join(body)


def _no_mentions(text: str) -> str:
    """Keep a log's `@everyone`, or Feishu's `<at user_id="all">`, from calling anybody."""
    return re.sub(r"(?i)<(?=at\s)", "＜", text.replace("@", "＠"))


def after_sending(before: Escalated, reached: list[str], *, all_clear: bool, failed: bool) -> Escalated:
    """Return how far an alarm has got, after an attempt that `reached` some of its destinations."""
    if all_clear:
        told = [name for name in before.told if name not in reached]
    else:
        told = [*before.told, *reached]

    if not failed:
        return Escalated(told, before.attempts)
    if before.attempts >= RETRIES:
        return Escalated(told, before.attempts + 1)
    retry_s = min(FIRST_RETRY_S * 2.0**before.attempts, LONGEST_RETRY_S)
    return Escalated(told, before.attempts + 1, retry_s)
