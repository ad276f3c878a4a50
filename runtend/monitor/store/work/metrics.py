"""How the monitor itself is doing, read from Redis alone: a frozen worker cannot report on itself."""

from runtend.monitor.store import keys
from runtend.monitor.store.connection.backend import Backend
from runtend.monitor.store.connection.dispatch import CHECK_QUEUE, DIGEST_QUEUE
from runtend.protocol.status import Load


class Metrics:
    def __init__(self, backend: Backend) -> None:
        self._backend = backend

    def load(self) -> Load:
        with self._backend.redis.pipeline(transaction=False) as pipeline:
            pipeline.zrange(keys.DUE_SINCE, 0, 0, withscores=True).zrange(keys.DIRTY, 0, 0, withscores=True)
            pipeline.llen(DIGEST_QUEUE).llen(CHECK_QUEUE).zcard(keys.DIRTY).zcard(keys.CONTACT)
            due, dirty, digests, checks, streams, watches = pipeline.execute()
        now = self._backend.now()
        return Load(
            check_overdue_s=max(now - due[0][1], 0) if due else 0,
            unread_for_s=max(now - dirty[0][1], 0) if dirty else 0,
            queued={DIGEST_QUEUE: digests, CHECK_QUEUE: checks},
            unread_streams=streams,
            live_watches=watches,
        )

    def try_a_write(self) -> None:
        """A full Redis still answers reads."""
        self._backend.redis.hincrby(keys.METRICS, "events", 0)

    def counters(self) -> dict[str, float]:
        return {name: float(value) for name, value in self._backend.redis.hgetall(keys.METRICS).items()}

    def count(self, name: str) -> None:
        self._backend.redis.hincrby(keys.METRICS, name, 1)
