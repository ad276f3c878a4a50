"""Turns findings into incidents: one reminder when trouble starts, and its withdrawal when trouble ends."""

from runtend.core.jobs.endings import ending
from runtend.core.jobs.findings import Finding, Strength
from runtend.core.jobs.outgoing import Outgoing
from runtend.core.jobs.state import Incident, Watch
from runtend.core.text import brief, time_of_day

# These can follow from any failure. Every other kind is a cause, and a second cause is news.
SYMPTOMS = {"fatal_error", "silence"}
SAME_FAILURE_S = 60


def review(watch: Watch, out: Outgoing) -> None:
    findings = sorted(watch.findings(), key=lambda f: (-f.strength, f.kind in SYMPTOMS, f.since))
    kinds = sorted({finding.kind for finding in findings})
    counted = [finding for finding in findings if finding.strength >= Strength.PERSISTENT]
    for finding in counted:
        _join(watch, finding)
    if not (watch.ended and ending(watch.ended).lost):  # A job's failure is no recovery.
        _close_recovered(watch, kinds, out)
    for finding in counted:
        if not _join(watch, finding):
            _open(watch, finding, out)
    out.check_now |= not set(kinds) <= set(watch.suspected)
    watch.suspected = kinds


def _join(watch: Watch, finding: Finding) -> bool:
    if any(finding.kind in incident.kinds for incident in watch.incidents):
        return True
    for incident in watch.incidents:
        explains = incident.finding.kind in SYMPTOMS and finding.since - incident.opened <= SAME_FAILURE_S
        if explains or finding.kind in SYMPTOMS:
            incident.kinds.append(finding.kind)
            return True
    return False


def _open(watch: Watch, finding: Finding, out: Outgoing) -> None:
    where = f", in {brief(finding.source, 160)}" if finding.source else ""
    since = f"Kind: {finding.kind}. Since {time_of_day(watch.wall_time(finding.since))}{where}."
    message = out.say("reminder", finding.kind, finding.summary, context=[since], evidence=finding.evidence)
    watch.incidents.append(Incident(finding, [finding.kind], watch.clock, message))
    out.check_now = True


def _close_recovered(watch: Watch, standing: list[str], out: Outgoing) -> None:
    for incident in [i for i in watch.incidents if not set(i.kinds) & set(standing)]:
        incident.closed = watch.clock
        watch.incidents.remove(incident)
        watch.last_incident = incident
        out.withdraw.append(incident.message)
