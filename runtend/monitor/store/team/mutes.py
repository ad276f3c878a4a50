"""Each user's mutes."""

from collections.abc import Iterable

from runtend.monitor.store import keys
from runtend.monitor.store.codec import load
from runtend.monitor.store.connection.backend import Backend
from runtend.protocol.events import Seconds
from runtend.protocol.mutes import MAX_MUTE_S, MAX_MUTES, Mute, Mutes, Scope


def read_mutes(stored: Iterable[tuple[str, str | float]]) -> Mutes:
    """Return the mutes in a user's sorted set, given each member with its score."""
    mutes = []
    for text, until in stored:
        scope = load(Scope, text)
        if scope:
            mutes.append(Mute(**dict(scope), until=float(until)))
    return Mutes(tuple(mutes))


class MuteList:
    def __init__(self, backend: Backend) -> None:
        self._backend = backend

    def set(self, user: str, scope: Scope, seconds: Seconds) -> None:
        """Mute a scope for that long. Zero seconds lift its mute."""
        key = keys.MUTES + user
        now = self._backend.now()
        with self._backend.redis.pipeline() as pipeline:
            pipeline.zadd(key, {Scope(rule=scope.rule, id=scope.id).model_dump_json(): now + seconds})
            pipeline.zremrangebyscore(key, "-inf", now)
            pipeline.zremrangebyrank(key, 0, -MAX_MUTES - 1)
            pipeline.expire(key, MAX_MUTE_S)
            pipeline.execute()

    def active(self, user: str) -> Mutes:
        rows = self._backend.redis.zrangebyscore(keys.MUTES + user, self._backend.now(), "+inf", withscores=True)
        return read_mutes(rows)
