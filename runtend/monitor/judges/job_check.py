"""One check of a job, by whoever should make it. The check task and `replay` both run this."""

from collections.abc import Callable
from functools import partial

from runtend.detect.jobs.health import rules_verdict
from runtend.detect.jobs.judge.asking import Ask, fingerprint, whom_to_ask
from runtend.detect.jobs.judge.evidence import evidence
from runtend.detect.jobs.state import Watch
from runtend.monitor.judges.consult import Allowance, BusyError, consult
from runtend.monitor.judges.host import Asking, HostJudge
from runtend.monitor.judges.judge import Judge
from runtend.protocol.checks import Check
from runtend.protocol.events import Seconds, Timestamp
from runtend.protocol.judging import JOB_QUESTION


def check_job(
    watch: Watch,
    judge: Judge | HostJudge | None,
    allowance: Allowance | None,
    silent_s: Seconds,
    now: Callable[[], Timestamp],
) -> Check | Asking | Seconds:
    """Return the check, a question for the host, or the seconds for which to put it off."""
    whom = whom_to_ask(watch, judge is not None, silent_s, now())
    if not isinstance(whom, Ask):
        return whom  # It is too soon to ask the judge again, and this is the time to wait.
    if whom is Ask.RULES or judge is None:
        return Check(verdict=rules_verdict(watch, silent_s, now()), evidence=evidence(watch))

    # The verdict notes what the judge saw, since the watch may have changed by the time that it is digested.
    seen = {"as_of": watch.clock, "fingerprint": fingerprint(watch), "saw_output": not watch.blind}
    if isinstance(judge, HostJudge):
        asking = judge.ask("job", partial(evidence, watch), now())
        return asking.model_copy(update={"seen": seen, "failures": watch.advice.failures})
    try:
        check = consult(judge, allowance, JOB_QUESTION, partial(evidence, watch), watch.advice.failures, now)
    except BusyError as busy:
        return busy.retry_in_s()
    return Check(verdict=check.verdict.model_copy(update=seen), evidence=check.evidence)
