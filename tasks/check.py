"""One scheduled look at a watch, or at a session under suspicion."""

import json
import logging
from pathlib import Path

from runtend.monitor.judges import configured_judge
from runtend.monitor.judges.consult import Allowance
from runtend.monitor.judges.host import Asking, HostJudge
from runtend.monitor.judges.job_check import check_job
from runtend.monitor.judges.judge import Judge
from runtend.monitor.judges.session_check import check_session
from runtend.monitor.store import Store, StoreError
from runtend.monitor.store.codec import load_session, load_watch
from runtend.monitor.store.connection.dispatch import CHECK_TASK
from runtend.monitor.store.work.schedule import CheckLease
from runtend.protocol.checks import Check, Verdict
from runtend.protocol.events import Seconds, SessionOpened, Started
from runtend.protocol.settings import Settings

from .context import LEASE_MARGIN_S, TaskContext, task, worker_context

log = logging.getLogger(__name__)

BACKLOG_WAIT_S = 2
SHORTEST_DIGEST_WAIT_S = 1
LONGEST_DIGEST_WAIT_S = 30
AFTER_A_BUG_S = 30


@task(CHECK_TASK)
def check(watch: str, generation: int) -> None:
    run_check(worker_context(), watch, generation)


def run_check(context: TaskContext, ref: str, generation: int) -> None:
    store = context.store
    settings = context.settings()
    lease = store.schedule.claim(ref, generation, settings.judge.timeout_s + LEASE_MARGIN_S)
    if not lease:
        return  # The task is a repeat, or its countdown is out of date.

    result = _assess(store, settings, lease)
    if isinstance(result, Asking):
        store.schedule.ask_host(lease, result)
    elif isinstance(result, Check):
        _commit(context, settings, lease, result)
    else:
        store.schedule.put_off(lease, result)


def _commit(context: TaskContext, settings: Settings, lease: CheckLease, result: Check) -> None:
    if not context.store.schedule.commit(lease, result):
        return
    if lease.answer and lease.answer.reply:
        context.store.spending.note_host_call(lease.user, lease.answer.tokens)
    if settings.record_path:
        _record(context.home.root / settings.record_path.expanduser(), lease, result)


def _assess(store: Store, settings: Settings, lease: CheckLease) -> Check | Asking | Seconds:
    """Return the check, a question for the host's model, or the seconds for which to put the check off."""
    if lease.asking:
        return lease.asking.conclude(lease.answer, store.now())
    if lease.verdict_unread_s is not None:
        # Without its last verdict the state would call for the same question again. The wait doubles each time.
        return min(max(lease.verdict_unread_s, SHORTEST_DIGEST_WAIT_S), LONGEST_DIGEST_WAIT_S)
    if lease.backlog:
        return BACKLOG_WAIT_S  # However long the backlog, it is judged once, at its end.

    try:
        judge, allowance = _choose_judge(store, settings, lease)
        if lease.is_session:
            return check_session(load_session(lease.spec, lease.state), judge, allowance, store.now)
        return check_job(load_watch(lease.spec, lease.state), judge, allowance, lease.silent_s, store.now)
    except StoreError:
        raise  # The lease runs out, and the reconciler sends the check again.
    except Exception as error:
        log.exception("the check of %s failed inside the monitor", lease.ref)
        verdict = Verdict(
            at=store.now(), by="rules", action="unsure", next_check_s=AFTER_A_BUG_S, failure=type(error).__name__
        )
        return Check(verdict=verdict, evidence="")


def _choose_judge(
    store: Store, settings: Settings, lease: CheckLease
) -> tuple[Judge | HostJudge | None, Allowance | None]:
    """Return the judge and what the user may spend on it. The user's choice of their host goes before the team's."""
    session = _session_that_judges(lease)
    if session:
        return HostJudge(session, settings.judge), None
    judge = configured_judge(settings.judge)
    if not judge:
        return None, None
    return judge, store.spending.allowance(lease.user, settings.judge, judge.fingerprint)


def _session_that_judges(lease: CheckLease) -> str | None:
    """Return the session whose link puts questions to its host's model, if the user has chosen that."""
    if not lease.is_session:
        return Started.model_validate_json(lease.spec).judge_to
    opened = SessionOpened.model_validate_json(lease.spec)
    if opened.host_judges:
        return opened.session
    return None


def _record(path: Path, lease: CheckLease, result: Check) -> None:
    """Append a check to the file that `record_path` names."""
    spec = json.loads(lease.spec)
    row = {
        "user": lease.user,
        **{name: spec.get(name) for name in ("watch", "session", "purpose", "command")},
        **result.verdict.model_dump(exclude={"type", "as_of", "fingerprint"}),
        "generation": lease.generation,
        "pulled_forward": lease.pulled_forward,
        "evidence": result.evidence,
    }
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.touch(mode=0o600)
        # It is one unbuffered write, so that rows from several workers never interleave.
        with path.open("ab", buffering=0) as file:
            file.write(json.dumps(row, ensure_ascii=False).encode() + b"\n")
    except OSError as error:
        log.warning("could not append to record_path: %s", error)
