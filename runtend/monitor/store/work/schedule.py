"""The schedule of checks. A countdown only wakes a worker, and Redis decides whether the check is due."""

import logging
from dataclasses import dataclass

from runtend.monitor.judges.host import Asking
from runtend.monitor.store.codec import load
from runtend.monitor.store.connection.backend import Backend
from runtend.monitor.store.connection.dispatch import CHECK_QUEUE, DIGEST_QUEUE
from runtend.monitor.store.refs import make_ref
from runtend.monitor.store.work import leases
from runtend.protocol.checks import LOST_AFTER_S, Check
from runtend.protocol.events import Seconds
from runtend.protocol.judging import HostAnswer

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class CheckLease(leases.Lease):
    generation: int
    pulled_forward: bool  # News brought it on, whatever interval the last verdict gave.
    verdict_unread_s: Seconds | None  # If `state` lacks the last verdict, that has waited this long for a digest.
    spec: str
    state: str | None
    silent_s: Seconds
    backlog: bool  # More is coming from a link that is still there.
    asking: Asking | None
    answer: HostAnswer | None


class Schedule:
    def __init__(self, backend: Backend) -> None:
        self._backend = backend

    def claim(self, ref: str, generation: int, lease_s: Seconds) -> CheckLease | None:
        claimed = leases.claim(self._backend, "claim_check", lease_s, ref, generation)
        if not claimed:
            return None
        token, (spec, state, contact_at, backlog, asking, answer, pulled_forward, unread_since) = claimed

        now = self._backend.now()
        silent_s = now - float(contact_at)
        verdict_unread_s = None
        if unread_since:
            verdict_unread_s = now - float(unread_since)
        return CheckLease(
            ref=ref,
            token=token,
            generation=generation,
            pulled_forward=pulled_forward == "1",
            verdict_unread_s=verdict_unread_s,
            spec=spec,
            state=state,
            silent_s=silent_s,
            backlog=backlog == "1" and silent_s <= LOST_AFTER_S,
            asking=load(Asking, asking),
            answer=load(HostAnswer, answer),
        )

    def commit(self, lease: CheckLease, check: Check) -> bool:
        """Append the verdict and send the next countdown. Return False if another worker took the check over."""
        verdict = check.verdict
        counts = {"checks": 1, "judge_tokens": verdict.tokens}
        if verdict.outage:
            counts["judge_errors"] = 1

        # A session is checked only on suspicion.
        if lease.is_session:
            next_in_s = None
        else:
            next_in_s = verdict.next_check_s
        return self._commit(
            lease, next_in_s, verdict=verdict.model_dump_json(), check=check.model_dump_json(), counts=counts
        )

    def ask_host(self, lease: CheckLease, asking: Asking) -> None:
        """Post a question for a session's link. The next check comes with the answer, or else at the deadline."""
        question = {
            "id": make_ref(lease.user, asking.question.id),
            "to": make_ref(lease.user, asking.to),
            "body": asking.question.model_dump_json(),
            "asking": asking.model_dump_json(),
        }
        self._commit(lease, asking.deadline - self._backend.now(), question=question)

    def take_answer(self, user: str, answer: HostAnswer) -> bool:
        """Keep a host's answer for its check. Return False if it is late, or a repeat."""
        return bool(self._backend.run("take_answer", make_ref(user, answer.id), answer.model_dump_json()))

    def put_off(self, lease: CheckLease, delay_s: Seconds) -> None:
        self._commit(lease, delay_s)

    def reconcile(self) -> None:
        """Send again whatever was lost with a worker or with Redis, and note the links that went quiet."""
        damaged = self._backend.run("reconcile", DIGEST_QUEUE, CHECK_QUEUE)
        if damaged:
            log.warning("skipping damaged records: %s", ", ".join(damaged))

    def _commit(self, lease: CheckLease, next_in_s: Seconds | None, **result: object) -> bool:
        changes = {"next_in_s": next_in_s, **result}
        return leases.commit(self._backend, "commit_check", lease, changes)
