"""How the monitor itself is doing, read from Redis alone: a frozen worker cannot report on itself."""

from runtend.monitor.store import keys
from runtend.monitor.store.connection.backend import Backend
from runtend.monitor.store.connection.dispatch import CHECK_QUEUE, DIGEST_QUEUE
from runtend.protocol.events import Seconds, Timestamp
from runtend.protocol.status import Load


class Metrics:
    def __init__(self, backend: Backend) -> None:
        self._backend = backend

    def load(self) -> Load:
        with self._backend.redis.pipeline(transaction=False) as pipeline:
            pipeline.zrange(keys.DUE_SINCE, 0, 0, withscores=True)
            pipeline.zrange(keys.DIRTY, 0, 0, withscores=True)
            pipeline.llen(DIGEST_QUEUE)
            pipeline.llen(CHECK_QUEUE)
            pipeline.zcard(keys.DIRTY)
            pipeline.zcard(keys.CONTACT)
            first_due, first_dirty, digests, checks, streams, watches = pipeline.execute()

        now = self._backend.now()
        return Load(
            check_overdue_s=_waited_s(first_due, now),
            unread_for_s=_waited_s(first_dirty, now),
            queued={DIGEST_QUEUE: digests, CHECK_QUEUE: checks},
            unread_streams=streams,
            live_watches=watches,
        )

    def try_a_write(self) -> None:
        """Raise if Redis takes no writes. A ping would not tell, since a full Redis still answers reads."""
        self._backend.redis.hincrby(keys.METRICS, "events", 0)

    def counters(self) -> dict[str, float]:
        return {name: float(value) for name, value in self._backend.redis.hgetall(keys.METRICS).items()}

    def count(self, name: str) -> None:
        self._backend.redis.hincrby(keys.METRICS, name, 1)


def _waited_s(first: list[tuple[str, Timestamp]], now: Timestamp) -> Seconds:
    """Return how long the first member of a sorted set has been due, or 0 if the set is empty."""
    if not first:
        return 0
    _, due_at = first[0]
    return max(now - due_at, 0)
