"""Tells a session when the monitor cannot see its job: once per cause, and once when that is over."""

from runtend.detect.jobs.state import SourceState, Watch
from runtend.detect.jobs.telling.outgoing import Outgoing
from runtend.protocol.events import Seconds
from runtend.text.display import brief

MISSING_GRACE_S = 5  # A rotation needs a moment to finish.
FIRST_LOG_GRACE_S = 120  # A job may import its libraries and load a model before it creates its log.

OF_THE_JUDGE = ("judge_failing", "judge_budget")
RECOVERIES = {
    "source_missing": "no log is missing any more",
    "source_unreadable": "the job's output is readable again",
    "lost_contact": "contact with the job's machine is back",
    "monitor_failing": "the monitor is checking this job again",
    "judge_failing": "the judge is answering again",
    "judge_budget": "the judge is within its budget again",
}
BUFFERED = (
    "trouble will be seen late: the job is busy but silent, and Python holds what it prints in a buffer. "
    "Next time use `python -u`, or set PYTHONUNBUFFERED=1. The job itself is not affected"
)


def review(watch: Watch, out: Outgoing) -> None:
    if watch.is_buffered and not watch.buffer_notice:  # It comes and goes with each full buffer, so it has no recovery.
        watch.buffer_notice = out.say("notice", "output_buffered", BUFFERED)
    causes = _causes(watch)
    for cause, summary in causes.items():
        if cause not in watch.notices:
            watch.notices[cause] = out.say("notice", cause, summary, once=cause in OF_THE_JUDGE)
    for cause in list(watch.notices):
        if cause not in causes:
            _tell_recovery(watch, cause, out)


def _tell_recovery(watch: Watch, cause: str, out: Outgoing) -> None:
    if cause in OF_THE_JUDGE and watch.advice.failure:
        return  # One outage giving way to another is no recovery.
    if cause == "lost_contact":
        out.check_now = True
    out.say("notice", cause, RECOVERIES[cause], follows=watch.notices.pop(cause), once=cause in OF_THE_JUDGE)


def withdraw_buffering(watch: Watch, out: Outgoing) -> None:
    """Whoever has not heard of it by the job's end gets all the lines now, and need not."""
    if watch.buffer_notice:
        out.withdraw.append(watch.buffer_notice)


def review_end(watch: Watch, out: Outgoing) -> None:
    """Tell of a log that was still awaited when its job ended, since its path may be wrong."""
    awaited = [name for name, source in watch.sources.items() if source.condition == "missing" and not source.lines]
    if awaited and watch.clock >= MISSING_GRACE_S and "source_missing" not in watch.notices:
        summary = f"{brief(awaited[0], 140)} was still missing at the job's end, so it was never read"
        watch.notices["source_missing"] = out.say("notice", "source_missing", summary)


def _causes(watch: Watch) -> dict[str, str]:
    """Return the summary of each cause that stands now."""
    causes = {}
    for condition in ("missing", "unreadable"):
        cause = f"source_{condition}"
        at_once = condition == "unreadable" or cause in watch.notices
        failing = {
            name: source
            for name, source in watch.sources.items()
            if source.condition == condition and (at_once or _missing_s(watch, source) >= _grace_s(watch, source))
        }
        if failing:
            causes[cause] = _name_sources(failing)
    if watch.contact_lost:
        causes["lost_contact"] = "lost contact with the job's machine; the job may be fine, but is unwatched"

    failure = watch.advice.failure
    if failure and watch.advice.outage:
        if failure.outage == "budget":
            cause = "judge_budget"
        else:
            cause = "judge_failing"
        causes[cause] = f"the {failure.by} judge is unavailable: {failure.failure}. Rules carry on alone"
    if watch.fault:
        causes["monitor_failing"] = f"the monitor failed on this watch ({watch.fault}) and may miss trouble"
    return causes


def _missing_s(watch: Watch, source: SourceState) -> Seconds:
    if watch.waiting:
        return 0
    return watch.clock - max(source.changed, watch.waited_until)


def _grace_s(watch: Watch, source: SourceState) -> Seconds:
    # Someone who gives `watch` nothing but a path expects the file to be there, and is waiting to hear.
    only_a_path = not (watch.spec.command or watch.spec.pid or watch.spec.resumable or watch.spec.scheduler)
    if source.lines or only_a_path:
        return MISSING_GRACE_S
    return FIRST_LOG_GRACE_S


def _name_sources(failing: dict[str, SourceState]) -> str:
    name, source = next(iter(failing.items()))
    words = f"{brief(name, 140)} is {source.condition}"
    if source.detail:
        words += f" ({source.detail})"
    if len(failing) > 1:
        words += f", as are {len(failing) - 1} more"
    return f"{words}; trouble there will go unseen"
