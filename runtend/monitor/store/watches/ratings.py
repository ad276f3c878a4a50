"""Each user's ratings of messages, and each rule's record."""

from collections import Counter, defaultdict

from runtend.monitor.store import keys
from runtend.monitor.store.codec import load, load_all
from runtend.monitor.store.connection.backend import Backend
from runtend.monitor.store.limits import MAX_RATINGS
from runtend.protocol.feedback import KEPT_WRONG, Rating, RuleRecord, Wrong

RATED_KINDS = ("reminder", "steer")
SCANNED_AT_ONCE = 1000


def rule_counter(user: str, cause: str, outcome: str) -> str:
    return f"rule/{user}/{outcome}/{cause}"


class Ratings:
    def __init__(self, backend: Backend) -> None:
        self._redis = backend.redis

    def all(self, user: str) -> list[Rating]:
        """Return a user's ratings, the oldest first."""
        ratings = load_all(Rating, self._redis.hvals(keys.RATINGS + user))
        return sorted(ratings, key=lambda rating: rating.at)

    def get(self, user: str, message: str) -> Rating | None:
        return load(Rating, self._redis.hget(keys.RATINGS + user, message))

    def wrong_of(self, user: str, job: str) -> list[Wrong]:
        """Return what the user has called wrong in earlier runs of a job."""
        # Each new watch asks this, so only the ratings that mention its job are parsed.
        likely = [stored for stored in self._redis.hvals(keys.RATINGS + user) if job in stored]
        wrong = [rating.wrong for rating in load_all(Rating, likely) if rating.job == job and rating.wrong]
        return wrong[-KEPT_WRONG:]

    def set(self, user: str, message: str, rating: Rating | None) -> None:
        """Rate a message, or with None take its rating back."""
        key = keys.RATINGS + user
        with self._redis.pipeline() as pipeline:
            pipeline.hget(key, message)
            if rating:
                pipeline.hset(key, message, rating.model_dump_json())
            else:
                pipeline.hdel(key, message)
            stored_before, _ = pipeline.execute()

        before = load(Rating, stored_before)
        if before:
            self._redis.hincrby(keys.METRICS, rule_counter(user, before.cause, before.rating), -1)
        if rating:
            self._redis.hincrby(keys.METRICS, rule_counter(user, rating.cause, rating.rating), 1)
        if self._redis.hlen(key) > MAX_RATINGS:
            self._drop_one(user)

    def _drop_one(self, user: str) -> None:
        """Drop the oldest rating. Only a wrong one still has an effect, so those go last."""
        ratings = self.all(user)
        without_effect = [rating for rating in ratings if rating.rating != "wrong"]
        oldest = (without_effect or ratings)[0]
        self._redis.hdel(keys.RATINGS + user, oldest.message)

    def forget_session(self, user: str, session: str) -> None:
        for rating in self.all(user):
            if rating.session == session:
                self._redis.hdel(keys.RATINGS + user, rating.message)

    def records(self, user: str | None = None) -> list[RuleRecord]:
        """Return each rule's record with one user, or else with the whole team."""
        counts: dict[str, Counter[str]] = defaultdict(Counter)
        for name, count in self._redis.hscan_iter(keys.METRICS, "rule/*", count=SCANNED_AT_ONCE):
            _, owner, outcome, cause = name.split("/", 3)
            if user in (None, owner):
                counts[cause][outcome] += int(float(count))
        return [RuleRecord(rule=cause, **count) for cause, count in sorted(counts.items())]
