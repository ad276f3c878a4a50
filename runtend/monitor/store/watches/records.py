"""Reading watches and sessions back, for status."""

from dataclasses import dataclass

from runtend.detect.jobs.health import Card
from runtend.detect.jobs.state import Watch
from runtend.detect.sessions.state import Session
from runtend.monitor.store import keys
from runtend.monitor.store.codec import chosen_mode, load, load_session, load_watch
from runtend.monitor.store.connection.backend import Backend
from runtend.monitor.store.team.mutes import MuteList
from runtend.protocol.checks import Check
from runtend.protocol.events import Mode, SessionOpened, Started, Timestamp
from runtend.protocol.messages import Message
from runtend.protocol.mutes import Mute, Mutes
from runtend.protocol.status import MessageStatus, SessionCard

_RECEIPT = ("receipt", "at", "seen_at")


@dataclass(frozen=True)
class WatchRecord:
    spec: Started
    card: Card
    mode: Mode | None
    contact_at: Timestamp
    due_at: Timestamp | None
    unread_since: Timestamp | None
    owner: str
    project: str
    ended_at: Timestamp | None
    unnoticed: bool
    mutes: list[Mute]


@dataclass(frozen=True)
class SessionRecord:
    opened: SessionOpened
    card: SessionCard | None
    mode: Mode | None
    owner: str
    mutes: list[Mute]


class Records:
    def __init__(self, backend: Backend) -> None:
        self._redis = backend.redis
        self._mutes = MuteList(backend)

    def watches(self, user: str, finished: int) -> list[WatchRecord]:
        """All live watches and the latest finished ones, newest first."""
        live = self._redis.zrevrange(keys.LIVE + user, 0, -1)
        latest = self._redis.zrevrange(keys.FINISHED + user, 0, finished - 1)
        return self.watches_at(list(dict.fromkeys([*live, *latest])))

    def watch(self, user: str, watch: str) -> WatchRecord | None:
        ref = keys.ref(user, watch)
        if keys.is_session(ref):
            return None
        return next(iter(self.watches_at([ref])), None)

    def watch_state(self, user: str, record: WatchRecord) -> Watch:
        state = self._redis.hget(keys.WATCH + keys.ref(user, record.spec.watch), "state")
        return load_watch(record.spec.model_dump_json(), state)

    def checks(self, user: str, watch: str) -> list[Check]:
        stored = self._redis.lrange(keys.CHECKS + keys.ref(user, watch), 0, -1)
        return [check for text in stored if (check := load(Check, text))]

    def messages(self, user: str, watch: str) -> list[MessageStatus]:
        return self._messages(keys.MESSAGES + keys.ref(user, watch))

    def message(self, user: str, name: str) -> Message | None:
        return load(Message, self._redis.hget(keys.MESSAGE + keys.ref(user, name), "body"))

    def pending(self, user: str, session: str) -> list[MessageStatus]:
        return self._messages(keys.OUTBOX + keys.ref(user, session))

    def sessions(self, user: str, count: int) -> list[SessionRecord]:
        return self.sessions_at(list(map(keys.stream_of, self._redis.zrevrange(keys.SESSIONS + user, 0, count - 1))))

    def session(self, user: str, session: str) -> SessionRecord | None:
        return next(iter(self.sessions_at([keys.session_stream(user, session)])), None)

    def supervised(self, user: str, session: str) -> Session | None:
        spec, state = self._redis.hmget(keys.WATCH + keys.session_stream(user, session), "spec", "state")
        if spec:
            return load_session(spec, state)
        return None

    def steers(self, user: str, session: str) -> list[MessageStatus]:
        return self._messages(keys.MESSAGES + keys.session_stream(user, session))

    def watches_at(self, refs: list[str]) -> list[WatchRecord]:
        """In that order, without those that are gone."""
        fields = ("session", "spec", "card", "contact_at", "due_at", "unread_since", "noticed")
        with self._redis.pipeline(transaction=False) as pipeline:
            for ref in refs:
                pipeline.hmget(keys.WATCH + ref, *fields).zscore(keys.FINISHED + keys.owner(ref), ref)
            stored = pipeline.execute(raise_on_error=False)
        rows = [
            row for row in zip(refs, stored[::2], stored[1::2], strict=True) if isinstance(row[1], list) and row[1][0]
        ]
        names = list({row[0] for _, row, _ in rows})
        sessions = dict(
            zip(names, self._redis.mget([keys.SESSION + name for name in names]) if names else (), strict=True)
        )
        owners = self._owners(refs)
        records = []
        for ref, (session, spec, card, contact_at, due_at, unread_since, noticed), finished_at in rows:
            if contact_at and (started := load(Started, spec)):
                (preferences, mutes), opened = owners[keys.owner(ref)], load(SessionOpened, sessions[session])
                shown = load(Card, card) or Card()
                record = WatchRecord(
                    spec=started,
                    card=shown,
                    mode=chosen_mode(sessions[session], preferences),
                    contact_at=float(contact_at),
                    due_at=_time(due_at),
                    unread_since=_time(unread_since),
                    owner=keys.owner(ref),
                    project=opened.project if opened else "",
                    ended_at=_ended_at(shown, finished_at),
                    unnoticed=shown.unnoticed and not noticed,
                    mutes=mutes.over(started.watch, started.session),
                )
                records.append(record)
        return records

    def sessions_at(self, refs: list[str]) -> list[SessionRecord]:
        """By their streams' refs, in that order, without those that are gone."""
        with self._redis.pipeline(transaction=False) as pipeline:
            for ref in refs:
                pipeline.get(keys.SESSION + keys.ref(keys.owner(ref), keys.name(ref)))
                pipeline.hget(keys.WATCH + ref, "card")
            stored = pipeline.execute()
        owners = self._owners(refs)
        records = []
        for owner, opened, card in zip(map(keys.owner, refs), stored[::2], stored[1::2], strict=True):
            if event := load(SessionOpened, opened):
                preferences, mutes = owners[owner]
                mode = chosen_mode(opened, preferences)
                records.append(SessionRecord(event, load(SessionCard, card), mode, owner, mutes.over(event.session)))
        return records

    def _owners(self, refs: list[str]) -> dict[str, tuple[str | None, Mutes]]:
        """Each one's stored preferences, and mutes."""
        users = set(map(keys.owner, refs))
        return {user: (self._redis.get(keys.PREFERENCES + user), self._mutes.active(user)) for user in users}

    def _messages(self, index: str) -> list[MessageStatus]:
        return [
            MessageStatus.model_validate(message.model_dump() | {name: fields.get(name) for name in _RECEIPT})
            for fields in self._hashes(keys.MESSAGE, self._redis.lrange(index, 0, -1))
            if (message := load(Message, fields.get("body")))
        ]

    def _hashes(self, prefix: str, refs: list[str]) -> list[dict[str, str]]:
        with self._redis.pipeline(transaction=False) as pipeline:
            for ref in refs:
                pipeline.hgetall(prefix + ref)
            return [fields for fields in pipeline.execute() if fields]


def _ended_at(card: Card, finished_at: object) -> Timestamp | None:
    """When the job ended, which may be long before the monitor heard of that and finished its watch."""
    if not isinstance(finished_at, float):
        return None
    return min(card.ended_at or finished_at, finished_at)


def _time(stored: str | None) -> Timestamp | None:
    if stored:
        return float(stored)
    return None
