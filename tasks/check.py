"""One scheduled look at a watch."""

import json
import logging
from pathlib import Path

from celery import shared_task

from runtend.core.jobs.checks import INTERVALS_S, Check, Verdict
from runtend.core.jobs.evidence import evidence
from runtend.core.jobs.health import rules_verdict
from runtend.store.dispatch import CHECK_TASK
from runtend.store.schedule import CheckLease

from .context import Context, worker_context

log = logging.getLogger(__name__)

LEASE_S = 20


@shared_task(name=CHECK_TASK)
def check(watch: str, generation: int) -> None:
    run_check(worker_context(), watch, generation)


def run_check(context: Context, ref: str, generation: int) -> None:
    store, settings = context.store, context.settings()
    if not (lease := store.schedule.claim(ref, generation, LEASE_S)):
        return  # A repeated or outdated countdown.
    try:
        result = Check(verdict=rules_verdict(lease.watch, lease.silent_s, store.now()), evidence=evidence(lease.watch))
    except Exception as error:
        log.exception("the check of %s failed inside the monitor", ref)
        verdict = Verdict(
            at=store.now(), by="rules", action="unsure", next_check_s=INTERVALS_S[1], failure=type(error).__name__
        )
        result = Check(verdict=verdict, evidence="")
    if store.schedule.commit(lease, result) and settings.record_path:
        _record(context.home.root / settings.record_path.expanduser(), lease, result)


def _record(path: Path, lease: CheckLease, result: Check) -> None:
    spec = lease.watch.spec
    row = {
        "user": lease.ref.partition("/")[0],
        **spec.model_dump(include={"watch", "session", "purpose", "command"}),
        **result.verdict.model_dump(exclude={"type"}),
        "evidence": result.evidence,
    }
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.touch(mode=0o600)
        # One unbuffered append, so that rows from several workers never interleave.
        with path.open("ab", buffering=0) as file:
            file.write(json.dumps(row, ensure_ascii=False).encode() + b"\n")
    except OSError as error:
        log.warning("could not append to record_path: %s", error)
