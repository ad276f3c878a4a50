"""Each user's ratings of messages, and each rule's record."""

from collections import Counter, defaultdict

from runtend.monitor.store import keys
from runtend.monitor.store.codec import load
from runtend.monitor.store.connection.backend import Backend
from runtend.monitor.store.limits import MAX_RATINGS
from runtend.protocol.feedback import KEPT_WRONG, Rating, RuleRecord, Wrong


def rule_counter(user: str, cause: str, outcome: str) -> str:
    return f"rule/{user}/{outcome}/{cause}"


class Ratings:
    def __init__(self, backend: Backend) -> None:
        self._redis = backend.redis

    def all(self, user: str) -> list[Rating]:
        """The oldest first."""
        ratings = (load(Rating, stored) for stored in self._redis.hvals(keys.RATINGS + user))
        return sorted(filter(None, ratings), key=lambda rating: rating.at)

    def get(self, user: str, message: str) -> Rating | None:
        return load(Rating, self._redis.hget(keys.RATINGS + user, message))

    def wrong_of(self, user: str, job: str) -> list[Wrong]:
        ratings = (load(Rating, stored) for stored in self._redis.hvals(keys.RATINGS + user) if job in stored)
        return [rating.wrong for rating in ratings if rating and rating.job == job and rating.wrong][-KEPT_WRONG:]

    def set(self, user: str, message: str, rating: Rating | None) -> None:
        key = keys.RATINGS + user
        with self._redis.pipeline() as pipeline:
            pipeline.hget(key, message)
            pipeline.hset(key, message, rating.model_dump_json()) if rating else pipeline.hdel(key, message)
            before = load(Rating, pipeline.execute()[0])
        for changed, amount in ((before, -1), (rating, 1)):
            if changed:
                self._redis.hincrby(keys.METRICS, rule_counter(user, changed.cause, changed.rating), amount)
        if self._redis.hlen(key) > MAX_RATINGS:  # Only a wrong one still has an effect, so those go last.
            self._redis.hdel(key, min(self.all(user), key=lambda old: old.rating == "wrong").message)

    def forget_session(self, user: str, session: str) -> None:
        for rating in self.all(user):
            if rating.session == session:
                self._redis.hdel(keys.RATINGS + user, rating.message)

    def records(self, user: str | None = None) -> list[RuleRecord]:
        """One user's, or else the whole team's."""
        counts: dict[str, Counter[str]] = defaultdict(Counter)
        for name, count in self._redis.hscan_iter(keys.METRICS, "rule/*", count=1000):
            _, owner, outcome, cause = name.split("/", 3)
            if user in (None, owner):
                counts[cause][outcome] += int(float(count))
        return [RuleRecord(rule=cause, **count) for cause, count in sorted(counts.items())]
