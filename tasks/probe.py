"""One real call to the judge, for `runtend doctor`."""

from runtend.monitor.changeable import overridden
from runtend.monitor.judges import configured_judge
from runtend.monitor.judges.consult import BusyError, consult
from runtend.monitor.store.connection.dispatch import PROBE_TASK
from runtend.monitor.store.refs import owner_of
from runtend.protocol.checks import Verdict
from runtend.protocol.judging import JOB_QUESTION, TRIAL_EVIDENCE

from .context import TaskContext, task, worker_context


@task(PROBE_TASK)
def probe(ref: str) -> None:
    run_probe(worker_context(), ref)


def run_probe(context: TaskContext, ref: str) -> None:
    store = context.store
    settings = overridden(context.settings(), store.probes.changes(ref)).judge
    if not store.probes.claim(ref):
        return

    verdict = Verdict(at=store.now(), by="rules", action="unsure", next_check_s=0)
    judge = configured_judge(settings)
    if judge:
        allowance = store.spending.allowance(owner_of(ref), settings, judge.fingerprint)
        allowance.resume()  # Whoever asks has probably just mended the cause. If not, the pause returns.
        try:
            verdict = consult(
                judge, allowance, JOB_QUESTION, lambda _: TRIAL_EVIDENCE, failures=0, now=store.now
            ).verdict
        except BusyError:
            verdict = verdict.model_copy(update={"failure": "judge.calls_per_minute is used up; try again"})
    store.probes.finish(ref, verdict)
