"""Each user's mutes."""

from runtend.monitor.store import keys
from runtend.monitor.store.codec import load
from runtend.monitor.store.connection.backend import Backend
from runtend.protocol.events import Seconds
from runtend.protocol.mutes import MAX_MUTE_S, MAX_MUTES, Mute, Mutes, Scope


def read_mutes(scopes_and_ends: list[str]) -> Mutes:
    pairs = zip(scopes_and_ends[::2], scopes_and_ends[1::2], strict=True)
    return Mutes(tuple(Mute(**dict(scope), until=float(end)) for text, end in pairs if (scope := load(Scope, text))))


class MuteList:
    def __init__(self, backend: Backend) -> None:
        self._backend = backend

    def set(self, user: str, scope: Scope, seconds: Seconds) -> None:
        """No seconds lift it."""
        key = keys.MUTES + user
        now = self._backend.now()
        with self._backend.redis.pipeline() as pipeline:
            pipeline.zadd(key, {Scope(rule=scope.rule, id=scope.id).model_dump_json(): now + seconds})
            pipeline.zremrangebyscore(key, "-inf", now).zremrangebyrank(key, 0, -MAX_MUTES - 1)
            pipeline.expire(key, MAX_MUTE_S).execute()

    def active(self, user: str) -> Mutes:
        rows = self._backend.redis.zrangebyscore(keys.MUTES + user, self._backend.now(), "+inf", withscores=True)
        return read_mutes([field for row in rows for field in row])
