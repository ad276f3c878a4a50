"""Turns findings into incidents: one reminder when trouble starts, and its withdrawal when trouble ends."""

from runtend.detect.findings import Finding, Strength
from runtend.detect.jobs.kinds import FATAL_ERROR, JUDGED, Role, is_symptom, meaning_of
from runtend.detect.jobs.progress import MOVED_ON
from runtend.detect.jobs.state import Incident, Watch
from runtend.detect.jobs.telling.endings import ending
from runtend.detect.jobs.telling.outgoing import Outgoing
from runtend.detect.policy import Decision, weigh
from runtend.protocol.mutes import Mutes
from runtend.protocol.status import ClosedBy
from runtend.text.display import brief, time_of_day

SAME_FAILURE_S = 60


def review(watch: Watch, has_judge: bool, mutes: Mutes, out: Outgoing) -> None:
    advice = watch.advice
    if advice.concern and (advice.has_lapsed(watch.clock) or not watch.is_news(advice.concern)):
        advice.concern = None
    for incident in [
        each
        for each in watch.incidents
        if any(wrong.covers(each.finding.kind, each.finding.evidence) for wrong in watch.wrong)
    ]:
        _close(watch, incident, "rating", out)
    seen = watch.findings()
    findings = sorted(
        [*seen, *filter(None, [advice.concern])], key=lambda f: (-f.strength, is_symptom(f.kind), f.since)
    )
    watch.persisting = {
        f.key: watch.persisting.get(f.key, watch.clock) for f in seen if f.strength is Strength.PERSISTENT
    }
    has_judge = has_judge and watch.spec.ask_judge != "never" and not advice.failure and not watch.ended
    # Where the judge agrees, its own concern is among the findings.
    told = [finding for finding in findings if _decision(watch, finding, has_judge) is Decision.TELL]

    for finding in told:
        _join(watch, finding)
    if watch.detection.knows_the_past and not (watch.ended and ending(watch.ended).lost):  # A failure is no recovery.
        _close_gone(watch, findings, out)
    for finding in told:
        if not _join(watch, finding):
            _open(watch, finding, mutes, out)

    suspected = sorted({finding.kind for finding in seen})
    out.check_now |= not set(suspected) <= set(watch.suspected)
    watch.suspected = suspected


def _decision(watch: Watch, finding: Finding, has_judge: bool) -> Decision:
    persisted_s = watch.clock - watch.persisting.get(finding.key, watch.clock)
    answer = watch.advice.answer
    return weigh(finding.strength, persisted_s, has_judge=has_judge, answer=answer.action if answer else None)


def _join(watch: Watch, finding: Finding) -> bool:
    if any(finding.key in incident.kinds for incident in watch.incidents):
        return True
    incident = next((incident for incident in watch.incidents if _is_part_of(incident, finding, watch)), None)
    if incident:
        incident.kinds = [*incident.kinds, finding.key][-16:]
    return incident is not None


def _is_part_of(incident: Incident, finding: Finding, watch: Watch) -> bool:
    first = incident.finding
    if incident.muted and finding.kind != first.kind:
        return False  # Nobody has heard of that one.
    if JUDGED in (finding.kind, first.kind) and is_symptom(finding.kind) and finding.work is None:
        return True
    if meaning_of(finding.kind).role is Role.TRAINING and meaning_of(first.kind).role is Role.TRAINING:
        return True
    if _work_at(finding, watch) - incident.work >= MOVED_ON:
        return False
    soon = finding.since - incident.opened <= SAME_FAILURE_S
    if is_symptom(finding.kind):  # Any trouble explains that a job stands still, but only a recent one that it crashed.
        return soon or finding.kind != FATAL_ERROR or finding.strength < Strength.CERTAIN
    return soon and is_symptom(first.kind)


def _work_at(finding: Finding, watch: Watch) -> int:
    if finding.work is None:
        return watch.progress.work
    return finding.work


def _open(watch: Watch, finding: Finding, mutes: Mutes, out: Outgoing) -> None:
    if finding.source:
        where = f", in {brief(finding.source, 160)}"
    else:
        where = ""
    since = f"Kind: {finding.kind}. Since {time_of_day(watch.wall_time(finding.since))}{where}."
    if out.not_stopped:
        context = [since, f"It was not stopped: {out.not_stopped}."]
    else:
        context = [since]
    if watch.advice.stop_order and finding.kind == JUDGED:
        message = watch.advice.stop_order  # The stop is this incident's one message.
    else:
        message = out.say("reminder", finding.kind, finding.summary, context=context, evidence=finding.evidence)
    muted = mutes.cover(finding.kind, watch.spec.watch, watch.spec.session)
    incident = Incident(finding, [finding.key], watch.clock, message, work=_work_at(finding, watch), muted=muted)
    watch.incidents.append(incident)
    out.check_now |= finding.kind != JUDGED


def _close_gone(watch: Watch, findings: list[Finding], out: Outgoing) -> None:
    standing = {finding.key for finding in findings}
    for incident in [incident for incident in watch.incidents if standing.isdisjoint(incident.kinds)]:
        _close(watch, incident, _why_gone(watch, incident), out)


def _why_gone(watch: Watch, incident: Incident) -> ClosedBy:
    """A finding also goes when nobody can see it any more, and that is no recovery."""
    if watch.ended:
        if ending(watch.ended).outcome == "succeeded":
            return "recovery"
        return "end"
    if incident.finding.kind == JUDGED and watch.advice.has_lapsed(watch.clock):
        return "lapse"
    if watch.failing_sources:
        return "lapse"
    return "recovery"


def _close(watch: Watch, incident: Incident, why: ClosedBy, out: Outgoing) -> None:
    incident.closed = watch.clock
    incident.closed_by = why
    watch.incidents.remove(incident)
    watch.last_incident = incident
    out.closed.append(incident)
    out.withdraw.append(incident.message)
