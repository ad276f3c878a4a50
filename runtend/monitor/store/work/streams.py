"""The streams of watches and sessions: what goes onto them, and the digest's leases on them."""

import logging
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from redis import ResponseError

from runtend.monitor.store.codec import chosen_mode
from runtend.monitor.store.connection.backend import Backend
from runtend.monitor.store.limits import DIGEST_LEASE_S, DIGEST_STREAMS
from runtend.monitor.store.refs import make_ref, session_stream
from runtend.monitor.store.team.mutes import read_mutes
from runtend.monitor.store.work import leases
from runtend.monitor.store.work.digested import Digested, StreamLease, changes_to_commit
from runtend.monitor.store.work.ingest import ingest
from runtend.protocol.checks import Asked
from runtend.protocol.events import Accepted, Batch
from runtend.protocol.feedback import Rated

log = logging.getLogger(__name__)


class Streams:
    def __init__(self, backend: Backend) -> None:
        self._backend = backend

    def ingest(self, batches: Sequence[tuple[str, Batch]]) -> list[Accepted | Exception]:
        """Store each user's batch, all in one round trip. One that fails holds up no other."""
        return ingest(self._backend, batches)

    def claim(self, most: int = DIGEST_STREAMS, *, retrying: bool = False) -> list[StreamLease]:
        """Lease some streams that wait. With `retrying`, the caller will try again soon, so no other task is sent."""
        while claimed := leases.claim(self._backend, "claim_streams", DIGEST_LEASE_S, most, int(retrying)):
            token, (claims, damaged) = claimed
            if damaged:
                log.warning("skipping damaged records: %s", ", ".join(damaged))
            # If all were damaged or had expired, they are out of the way now, and the next claim finds others.
            if claims:
                return [_lease(token, claim) for claim in claims]
        return []

    def commit(self, done: Sequence[tuple[StreamLease, Digested]]) -> list[bool | Exception]:
        """Store each state together with its messages. A result is False if another digest has taken over."""
        now = self._backend.now()
        calls = []
        for lease, digested in done:
            changes = changes_to_commit(lease, digested, now)
            calls.append((*leases.commit_arguments(lease, changes), digested.state))

        results: list[bool | Exception] = []
        for result in self._backend.run_each("commit_digest", calls):
            if isinstance(result, Exception):
                results.append(result)
            else:
                results.append(bool(result))
        return results

    def tell_watch(self, user: str, watch: str, event: Asked | Rated) -> bool:
        """Append a person's request or rating to a watch's stream. Return whether the watch is live."""
        return bool(self._backend.run("tell", make_ref(user, watch), event.model_dump_json()))

    def tell_session(self, user: str, session: str, event: Rated) -> None:
        """Append a rating to a session's stream, if the session is supervised."""
        self._backend.run("tell", session_stream(user, session), event.model_dump_json())

    def mark_seen(self, user: str, watch: str, standing: str) -> None:
        self._backend.run("mark_seen", make_ref(user, watch), standing)

    def mark_session_seen(self, user: str, session: str, standing: str) -> None:
        self._backend.run("mark_seen", session_stream(user, session), standing)

    def forget_session(self, user: str, session: str) -> int | None:
        """Delete all that is kept of a session. Return the number of its watches, or None if it is unknown."""
        watches: int | None = self._backend.run("forget_session", user, make_ref(user, session))
        if watches is None:
            return None
        # The text stays in Redis's own file until that is rewritten. Redis refuses if a rewrite is under way, and a
        # managed one may always refuse.
        with suppress(ResponseError):
            self._backend.redis.bgrewriteaof()
        return watches


def _lease(token: str, claim: list[Any]) -> StreamLease:
    ref, spec, state, opened, more_follows, entries, mutes, preferences = claim
    return StreamLease(
        ref=ref,
        token=token,
        spec=spec,
        state=state,
        mode=chosen_mode(opened, preferences),
        entries={entry_id: events for entry_id, (_, events) in entries},
        caught_up=not more_follows,
        mutes=read_mutes(zip(mutes[::2], mutes[1::2], strict=True)),  # Each scope is followed by its end.
    )
