"""Reading watches and sessions back, for status."""

from dataclasses import dataclass

from runtend.core.events import Mode, SessionOpened, Timestamp
from runtend.core.jobs.checks import Check
from runtend.core.jobs.state import Watch
from runtend.core.messages import Message
from runtend.core.sessions.state import Session
from runtend.core.status import MessageStatus
from runtend.store import keys
from runtend.store.backend import Backend
from runtend.store.codec import chosen_mode, load_session, load_watch


@dataclass(frozen=True)
class WatchRecord:
    watch: Watch
    mode: Mode | None
    contact_at: Timestamp
    due_at: Timestamp | None
    unread_since: Timestamp | None


class Records:
    def __init__(self, backend: Backend) -> None:
        self._redis = backend.redis

    def watches(self, user: str, finished: int) -> list[WatchRecord]:
        """All live watches and the latest finished ones, newest first."""
        live = self._redis.zrevrange(keys.LIVE + user, 0, -1)
        return self._load(list(dict.fromkeys([*live, *self._redis.zrevrange(keys.FINISHED + user, 0, finished - 1)])))

    def watch(self, user: str, watch: str) -> WatchRecord | None:
        ref = keys.ref(user, watch)
        return None if keys.is_session(ref) else next(iter(self._load([ref])), None)

    def checks(self, user: str, watch: str) -> list[Check]:
        stored = self._redis.lrange(keys.CHECKS + keys.ref(user, watch), 0, -1)
        return [Check.model_validate_json(check) for check in stored]

    def messages(self, user: str, watch: str) -> list[MessageStatus]:
        return self._messages(keys.SAID + keys.ref(user, watch))

    def pending(self, user: str, session: str) -> list[MessageStatus]:
        return self._messages(keys.OUTBOX + keys.ref(user, session))

    def sessions(self, user: str, count: int) -> list[SessionOpened]:
        refs = self._redis.zrevrange(keys.SESSIONS + user, 0, count - 1)
        stored = self._redis.mget([keys.SESSION + ref for ref in refs]) if refs else []
        return [SessionOpened.model_validate_json(session) for session in stored if session]

    def session(self, user: str, session: str) -> SessionOpened | None:
        stored = self._redis.get(keys.SESSION + keys.ref(user, session))
        return SessionOpened.model_validate_json(stored) if stored else None

    def supervised(self, user: str, session: str) -> Session | None:
        spec, state = self._redis.hmget(keys.WATCH + keys.session_stream(user, session), "spec", "state")
        return load_session(spec, state) if spec else None

    def steers(self, user: str, session: str) -> list[MessageStatus]:
        return self._messages(keys.SAID + keys.session_stream(user, session))

    def _load(self, refs: list[str]) -> list[WatchRecord]:
        stored = self._hashes(keys.WATCH, refs)
        sessions = self._redis.mget([keys.SESSION + fields["session"] for fields in stored]) if stored else []
        return [
            WatchRecord(
                watch=load_watch(fields["spec"], fields.get("state")),
                mode=chosen_mode(session),
                contact_at=float(fields["contact_at"]),
                due_at=_time(fields.get("due_at")),
                unread_since=_time(fields.get("unread_since")),
            )
            for fields, session in zip(stored, sessions, strict=True)
        ]

    def _messages(self, index: str) -> list[MessageStatus]:
        return [
            MessageStatus.model_validate(
                Message.model_validate_json(fields["body"]).model_dump()
                | {"receipt": fields["receipt"], "at": fields["at"]}
            )
            for fields in self._hashes(keys.MESSAGE, self._redis.lrange(index, 0, -1))
        ]

    def _hashes(self, prefix: str, refs: list[str]) -> list[dict[str, str]]:
        with self._redis.pipeline(transaction=False) as pipeline:
            for ref in refs:
                pipeline.hgetall(prefix + ref)
            return [fields for fields in pipeline.execute() if fields]


def _time(stored: str | None) -> Timestamp | None:
    return float(stored) if stored else None
