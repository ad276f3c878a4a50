"""The judge's rate limiter, daily budgets and pauses, which hold across workers."""

import json
from datetime import datetime, timezone

from runtend.monitor.judges.consult import BusyError
from runtend.monitor.judges.failures import JudgeError
from runtend.monitor.store import keys
from runtend.monitor.store.connection.backend import Backend
from runtend.protocol.judging import INTERVALS_S
from runtend.protocol.settings import JudgeSettings
from runtend.protocol.status import Spend

UNLIMITED = -1
BUDGET_RETRY_S = INTERVALS_S[-2]
HOST_SPEND_KEPT_S = 2 * 24 * 3600

# They are in the order in which `reserve_call.lua` takes them.
_BUDGETS = ("daily_calls", "daily_tokens", "user_daily_calls", "user_daily_tokens")


def _day_key(backend: Backend) -> str:
    return f"{keys.SPEND}{datetime.fromtimestamp(backend.now(), timezone.utc):%Y-%m-%d}"


class UserAllowance:
    """One user's `Allowance` for one judge."""

    def __init__(self, backend: Backend, user: str, settings: JudgeSettings, fingerprint: str) -> None:
        self._backend = backend
        self._user = user
        self._settings = settings
        self._pause = keys.PAUSE + fingerprint
        self._day = _day_key(backend)

    def reserve(self, tokens: int) -> None:
        limits = [self._limit(budget) for budget in _BUDGETS]
        rate = self._settings.calls_per_minute
        outcome, *detail = self._backend.run("reserve_call", self._pause, self._day, self._user, tokens, rate, *limits)
        if outcome == "busy":
            raise BusyError(float(detail[0]))
        if outcome == "spent":
            budget = _BUDGETS[detail[0] - 1]  # Lua counts from 1.
            raise JudgeError(f"the budget judge.{budget} is spent until 00:00 UTC", "budget", BUDGET_RETRY_S)
        if outcome == "paused":
            pause = json.loads(detail[0])
            raise JudgeError(pause["cause"], pause["outage"], pause["ends"] - self._backend.now())

    def correct(self, tokens: int) -> None:
        for counter in ("tokens", f"tokens:{self._user}"):
            self._backend.redis.hincrby(self._day, counter, tokens)

    def pause(self, error: JudgeError) -> None:
        seconds = error.retry_after_s or 0
        pause = {"cause": error.cause, "outage": error.outage, "ends": self._backend.now() + seconds}
        self._backend.redis.set(self._pause, json.dumps(pause), ex=int(seconds) + 1)

    def resume(self) -> None:
        self._backend.redis.delete(self._pause)

    def _limit(self, budget: str) -> int:
        limit = getattr(self._settings, budget)
        if limit == "unlimited":
            return UNLIMITED
        return int(limit)


class Spending:
    def __init__(self, backend: Backend) -> None:
        self._backend = backend

    def allowance(self, user: str, settings: JudgeSettings, fingerprint: str) -> UserAllowance:
        return UserAllowance(self._backend, user, settings, fingerprint)

    def note_host_call(self, user: str, tokens: int) -> None:
        day = _day_key(self._backend)
        with self._backend.redis.pipeline() as pipeline:
            pipeline.hincrby(day, f"host-calls:{user}", 1)
            pipeline.hincrby(day, f"host-tokens:{user}", tokens)
            pipeline.expire(day, HOST_SPEND_KEPT_S)
            pipeline.execute()

    def today(self, user: str | None = None, *, by_host: bool = False) -> Spend:
        """Return what a user, or else the team, has spent today on the monitor's judge or on their host's model."""
        names = ["calls", "tokens"]
        if by_host:
            names = [f"host-{name}" for name in names]
        if user:
            names = [f"{name}:{user}" for name in names]
        calls, tokens = self._backend.redis.hmget(_day_key(self._backend), names)
        return Spend(calls=calls or 0, tokens=tokens or 0)
