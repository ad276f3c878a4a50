"""Each user's baselines, by job."""

from typing import Any

from pydantic import TypeAdapter, ValidationError

from runtend.detect.jobs.history.baselines import Baseline
from runtend.monitor.store import keys
from runtend.monitor.store.connection.backend import Backend
from runtend.monitor.store.limits import BASELINES_LAST_S, MAX_BASELINES

DROPPED_AT_ONCE = MAX_BASELINES // 10  # To find the oldest reads them all, so that is done seldom.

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
            merged = run
            if earlier:
                merged = earlier.followed_by(run)
            pipeline.multi()
            pipeline.hset(key, job, _STORED.dump_json(merged))
            pipeline.expire(key, BASELINES_LAST_S)

        self._redis.transaction(merge, key)
        if self._redis.hlen(key) > MAX_BASELINES:
            baselines = self._all(user)
            oldest_first = sorted(baselines, key=lambda name: _last_run_at(baselines[name]))
            self._redis.hdel(key, *oldest_first[:DROPPED_AT_ONCE])

    def forget(self, user: str, session: str | None = None) -> int:
        """Delete the baselines that a run of this session went into, or with no session all. Return how many."""
        jobs = []
        for job, baseline in self._all(user).items():
            # One that cannot be read may hold a run of the session, so it goes too.
            if not session or not baseline or any(run.session == session for run in baseline.runs):
                jobs.append(job)
        if not jobs:
            return 0
        return int(self._redis.hdel(keys.BASELINES + user, *jobs))

    def _all(self, user: str) -> dict[str, Baseline | None]:
        return {job: _load(stored) for job, stored in self._redis.hgetall(keys.BASELINES + user).items()}


def _load(stored: str | None) -> Baseline | None:
    """Return None for a baseline that is missing, empty or damaged. The next good run makes a new one."""
    if not stored:
        return None
    try:
        baseline = _STORED.validate_json(stored)
    except ValidationError:
        return None
    if not baseline.runs:
        return None
    return baseline


def _last_run_at(baseline: Baseline | None) -> float:
    if baseline:
        return baseline.runs[-1].at
    return 0
