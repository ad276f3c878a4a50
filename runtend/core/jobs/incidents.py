"""Turns findings into incidents: one reminder when trouble starts, and its withdrawal when trouble ends."""

from runtend.core.jobs.endings import ending
from runtend.core.jobs.findings import Finding, Strength
from runtend.core.jobs.opinion import JUDGED
from runtend.core.jobs.outgoing import Outgoing
from runtend.core.jobs.state import Incident, Watch
from runtend.core.text import brief, time_of_day

# These can follow from any failure. Every other kind is a cause, and a second cause is news.
SYMPTOMS = {
    "fatal_error",
    "distributed_failure",
    "retry_loop",
    "restart_loop",
    "progress_stall",
    "slowdown",
    "silence",
    JUDGED,
}
# One training run going wrong shows in several of these.
NUMERIC = {"nan_loss", "zero_loss", "divergence", "steps_skipped"}
SAME_FAILURE_S = 60


def review(watch: Watch, has_judge: bool, out: Outgoing) -> None:
    opinion = watch.opinion
    opinion.forget_if_lapsed(watch.clock)
    seen = watch.findings()
    findings = sorted(
        [*seen, *filter(None, [opinion.concern])], key=lambda f: (-f.strength, f.kind in SYMPTOMS, f.since)
    )
    kinds = {finding.kind for finding in findings}
    # While a model can be asked, suspicions are its to judge.
    model_works = has_judge and watch.spec.ask_judge != "never" and not opinion.failure and not watch.ended
    counted = [f for f in findings if f.strength >= (Strength.CERTAIN if model_works else Strength.PERSISTENT)]
    for finding in counted:
        _join(watch, finding)
    if not (watch.ended and ending(watch.ended).lost):  # A job's failure is no recovery.
        _close_recovered(watch, kinds, out)
    for finding in counted:
        if not _join(watch, finding):
            _open(watch, finding, out)
    suspected = sorted({finding.kind for finding in seen})
    out.check_now |= not set(suspected) <= set(watch.suspected)
    watch.suspected = suspected


def _join(watch: Watch, finding: Finding) -> bool:
    if any(finding.kind in incident.kinds for incident in watch.incidents):
        return True
    for incident in watch.incidents:
        explains = incident.finding.kind in SYMPTOMS and finding.since - incident.opened <= SAME_FAILURE_S
        if explains or finding.kind in SYMPTOMS or {finding.kind, incident.finding.kind} <= NUMERIC:
            incident.kinds.append(finding.kind)
            return True
    return False


def _open(watch: Watch, finding: Finding, out: Outgoing) -> None:
    where = f", in {brief(finding.source, 160)}" if finding.source else ""
    since = f"Kind: {finding.kind}. Since {time_of_day(watch.wall_time(finding.since))}{where}."
    context = [since, f"It was not stopped: {out.not_stopped}."] if out.not_stopped else [since]
    if watch.opinion.stop_order and finding.kind == JUDGED:
        message = watch.opinion.stop_order  # The stop is this incident's one message.
    else:
        message = out.say("reminder", finding.kind, finding.summary, context=context, evidence=finding.evidence)
    watch.incidents.append(Incident(finding, [finding.kind], watch.clock, message))
    out.check_now |= finding.kind != JUDGED


def _close_recovered(watch: Watch, standing: set[str], out: Outgoing) -> None:
    for incident in [i for i in watch.incidents if not set(i.kinds) & standing]:
        incident.closed = watch.clock
        watch.incidents.remove(incident)
        watch.last_incident = incident
        out.withdraw.append(incident.message)
