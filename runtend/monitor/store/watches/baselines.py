"""Each user's baselines, by job."""

from contextlib import suppress
from typing import Any

from pydantic import TypeAdapter, ValidationError

from runtend.detect.jobs.history.baselines import Baseline
from runtend.monitor.store import keys
from runtend.monitor.store.connection.backend import Backend
from runtend.monitor.store.limits import BASELINES_LAST_S, MAX_BASELINES

_STORED = TypeAdapter(Baseline)


class Baselines:
    def __init__(self, backend: Backend) -> None:
        self._redis = backend.redis

    def get(self, user: str, job: str) -> Baseline | None:
        return _load(self._redis.hget(keys.BASELINES + user, job))

    def add(self, user: str, job: str, run: Baseline) -> None:
        key = keys.BASELINES + user

        def merge(pipeline: Any) -> None:  # It runs again if another digest has added a run meanwhile.
            earlier = _load(pipeline.hget(key, job))
            pipeline.multi()
            pipeline.hset(key, job, _STORED.dump_json(earlier.followed_by(run) if earlier else run))
            pipeline.expire(key, BASELINES_LAST_S)

        self._redis.transaction(merge, key)
        if self._redis.hlen(key) > MAX_BASELINES:  # A tenth goes at once, since finding the oldest reads them all.
            by_age = sorted(self._all(user).items(), key=lambda item: item[1].runs[-1].at if item[1] else 0)
            self._redis.hdel(key, *(name for name, _ in by_age[: MAX_BASELINES // 10]))

    def forget(self, user: str, session: str | None = None) -> int:
        """Those that a run of the session went into, or else all. Returns how many."""
        gone = [
            job
            for job, baseline in self._all(user).items()
            if not (session and baseline) or any(run.session == session for run in baseline.runs)
        ]
        if gone:
            return self._redis.hdel(keys.BASELINES + user, *gone)
        return 0

    def _all(self, user: str) -> dict[str, Baseline | None]:
        return {job: _load(stored) for job, stored in self._redis.hgetall(keys.BASELINES + user).items()}


def _load(stored: str | None) -> Baseline | None:
    with suppress(ValidationError):  # It is learnt again.
        if stored and (baseline := _STORED.validate_json(stored)).runs:
            return baseline
        return None
    return None
