"""Reads watches and sessions back, for status."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from runtend.detect.jobs.health import Card
from runtend.detect.jobs.state import Watch
from runtend.detect.sessions.state import Session
from runtend.monitor.store import keys
from runtend.monitor.store.codec import chosen_mode, load, load_all, load_session, load_watch
from runtend.monitor.store.connection.backend import Backend
from runtend.monitor.store.refs import make_ref, owner_of, session_stream, split_ref, subject_of
from runtend.monitor.store.team.mutes import MuteList
from runtend.protocol.checks import LOST_AFTER_S, Check
from runtend.protocol.events import Mode, SessionOpened, Started, Timestamp
from runtend.protocol.messages import Message
from runtend.protocol.mutes import Mute, Mutes
from runtend.protocol.session_card import SessionCard, SessionCondition
from runtend.protocol.status import MessageStatus

_RECEIPT_FIELDS = ("receipt", "at", "seen_at")
_END_SEEN = "1"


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
    noticed: str | None  # The `standing` in which someone marked it as seen.
    mutes: list[Mute]

    @property
    def standing(self) -> str:
        if self.card.outcome:
            return _END_SEEN
        return self.card.standing

    @property
    def seen(self) -> bool:
        return self.noticed == self.standing

    @property
    def unnoticed(self) -> bool:
        return self.card.unnoticed and not self.seen


@dataclass(frozen=True)
class SessionRecord:
    opened: SessionOpened
    card: SessionCard | None
    mode: Mode | None
    owner: str
    mutes: list[Mute]
    contact_at: Timestamp  # Its link's latest poll or event, by the monitor's clock.
    seen: bool

    def condition(self, now: Timestamp) -> SessionCondition:
        unheard_s = now - self.contact_at
        if self.card:
            return self.card.condition(now, unheard_s)
        if unheard_s > LOST_AFTER_S and self.opened.has_agent:  # A terminal's link leaves when its job ends.
            return "lost_contact"
        if self.opened.supervised:
            return "idle"
        return "jobs_only"


class _WatchFields(NamedTuple):
    """The fields of a watch's hash that status needs, as they are stored."""

    session: str
    spec: str | None
    card: str | None
    contact_at: str | None
    due_at: str | None
    unread_since: str | None
    noticed: str | None


class _StoredWatch(NamedTuple):
    owner: str
    fields: _WatchFields
    finished_at: Timestamp | None


class _Choices(NamedTuple):
    """What a user has chosen for all their watches and sessions."""

    preferences: str | None
    mutes: Mutes


class Records:
    def __init__(self, backend: Backend) -> None:
        self._backend = backend
        self._redis = backend.redis
        self._mutes = MuteList(backend)

    def watches(self, user: str, finished: int) -> list[WatchRecord]:
        """Return all live watches and that many finished ones, the newest first."""
        live = self._redis.zrevrange(keys.LIVE + user, 0, -1)
        latest = self._redis.zrevrange(keys.FINISHED + user, 0, finished - 1)
        refs = dict.fromkeys([*live, *latest])  # A watch that finished between the two reads is in both.
        return self.watches_at(list(refs))

    def watch(self, user: str, watch: str) -> WatchRecord | None:
        ref = make_ref(user, watch)
        if subject_of(ref).is_session:
            return None
        return next(iter(self.watches_at([ref])), None)

    def watch_state(self, user: str, record: WatchRecord) -> Watch:
        state = self._redis.hget(keys.WATCH + make_ref(user, record.spec.watch), "state")
        return load_watch(record.spec.model_dump_json(), state)

    def checks(self, user: str, watch: str) -> list[Check]:
        return load_all(Check, self._redis.lrange(keys.CHECKS + make_ref(user, watch), 0, -1))

    def messages(self, user: str, watch: str) -> list[MessageStatus]:
        return self._messages(keys.MESSAGES + make_ref(user, watch))

    def message(self, user: str, name: str) -> Message | None:
        return load(Message, self._redis.hget(keys.MESSAGE + make_ref(user, name), "body"))

    def pending(self, user: str, session: str) -> list[MessageStatus]:
        return self._messages(keys.OUTBOX + make_ref(user, session))

    def sessions(self, user: str, count: int) -> list[SessionRecord]:
        """Return that many sessions, the one last heard of first."""
        refs = self._redis.zrevrange(keys.SESSIONS + user, 0, count - 1)
        return self.sessions_at([session_stream(*split_ref(ref)) for ref in refs])

    def session(self, user: str, session: str) -> SessionRecord | None:
        return next(iter(self.sessions_at([session_stream(user, session)])), None)

    def in_session(self, user: str, session: str) -> tuple[list[WatchRecord], list[SessionRecord]]:
        """Return a session's watches and its child sessions."""
        watch_refs, children = self._backend.run("find_in_session", user, session)
        child_streams = [session_stream(user, child) for child in children]
        return self.watches_at(watch_refs), self.sessions_at(child_streams)

    def supervised(self, user: str, session: str) -> Session | None:
        """Return a session's state, if it is supervised."""
        spec, state = self._redis.hmget(keys.WATCH + session_stream(user, session), "spec", "state")
        if spec:
            return load_session(spec, state)
        return None

    def steers(self, user: str, session: str) -> list[MessageStatus]:
        return self._messages(keys.MESSAGES + session_stream(user, session))

    def recent_refs(self, user: str, since: Timestamp, finished: int) -> list[str]:
        """Return the streams of all live watches, that many that finished since then, and the sessions heard since."""
        with self._redis.pipeline(transaction=False) as pipeline:
            pipeline.zrevrange(keys.LIVE + user, 0, -1)
            pipeline.zrevrangebyscore(keys.FINISHED + user, "+inf", since, start=0, num=finished)
            pipeline.zrevrangebyscore(keys.SESSIONS + user, "+inf", since)
            live, latest, sessions = pipeline.execute()
        return [*live, *latest, *(session_stream(*split_ref(ref)) for ref in sessions)]

    def at(self, refs: Iterable[str]) -> tuple[list[WatchRecord], list[SessionRecord]]:
        """Return the watches and the sessions of these streams, each once."""
        streams = dict.fromkeys(refs)
        watches = self.watches_at([ref for ref in streams if not subject_of(ref).is_session])
        sessions = self.sessions_at([ref for ref in streams if subject_of(ref).is_session])
        return watches, sessions

    def watches_at(self, refs: Sequence[str]) -> list[WatchRecord]:
        """Return these watches in the same order, without those that are gone or damaged."""
        watches = self._read_watches(refs)
        opened = self._read_openings({watch.fields.session for watch in watches})
        choices = self._read_choices(refs)

        records = []
        for watch in watches:
            record = _watch_record(watch, opened[watch.fields.session], choices[watch.owner])
            if record:
                records.append(record)
        return records

    def sessions_at(self, streams: Sequence[str]) -> list[SessionRecord]:
        """Return the sessions of these streams in the same order, without those that are gone or damaged."""
        with self._redis.pipeline(transaction=False) as pipeline:
            for stream in streams:
                subject = subject_of(stream)
                ref = make_ref(subject.owner, subject.id)
                pipeline.get(keys.SESSION + ref)
                pipeline.zscore(keys.SESSIONS + subject.owner, ref)
                pipeline.hmget(keys.WATCH + stream, "card", "contact_at", "noticed")
            answers = pipeline.execute()
        choices = self._read_choices(streams)

        records = []
        for stream, stored, polled_at, fields in zip(streams, answers[::3], answers[1::3], answers[2::3], strict=True):
            opened = load(SessionOpened, stored)
            if not opened:
                continue
            stored_card, event_at, noticed = fields
            card = load(SessionCard, stored_card)
            owner = owner_of(stream)
            record = SessionRecord(
                opened=opened,
                card=card,
                mode=chosen_mode(stored, choices[owner].preferences),
                owner=owner,
                mutes=choices[owner].mutes.over(opened.session),
                contact_at=max(polled_at or 0, _time(event_at) or 0),
                seen=card is not None and noticed == card.standing,
            )
            records.append(record)
        return records

    def _read_watches(self, refs: Sequence[str]) -> list[_StoredWatch]:
        with self._redis.pipeline(transaction=False) as pipeline:
            for ref in refs:
                pipeline.hmget(keys.WATCH + ref, *_WatchFields._fields)
                pipeline.zscore(keys.FINISHED + owner_of(ref), ref)
            answers = pipeline.execute(raise_on_error=False)

        watches = []
        for ref, values, finished_at in zip(refs, answers[::2], answers[1::2], strict=True):
            if isinstance(values, Exception):
                continue
            if isinstance(finished_at, Exception):
                finished_at = None
            fields = _WatchFields(*values)
            if fields.session:
                watches.append(_StoredWatch(owner_of(ref), fields, finished_at))
        return watches

    def _read_openings(self, sessions: set[str]) -> dict[str, str | None]:
        """Return each session's opening event as it is stored, by the session's ref."""
        if not sessions:
            return {}
        stored = self._redis.mget([keys.SESSION + session for session in sessions])
        return dict(zip(sessions, stored, strict=True))

    def _read_choices(self, refs: Iterable[str]) -> dict[str, _Choices]:
        """Return the choices of each user who owns one of these refs."""
        users = {owner_of(ref) for ref in refs}
        return {user: _Choices(self._redis.get(keys.PREFERENCES + user), self._mutes.active(user)) for user in users}

    def _messages(self, index: str) -> list[MessageStatus]:
        """Return the messages whose refs are in the list at this key, with their receipts."""
        refs = self._redis.lrange(index, 0, -1)
        with self._redis.pipeline(transaction=False) as pipeline:
            for ref in refs:
                pipeline.hgetall(keys.MESSAGE + ref)
            hashes = pipeline.execute()

        messages = []
        for fields in hashes:
            message = load(Message, fields.get("body"))
            if message:
                receipt = {name: fields.get(name) for name in _RECEIPT_FIELDS}
                messages.append(MessageStatus.model_validate(message.model_dump() | receipt))
        return messages


def _watch_record(watch: _StoredWatch, stored_opening: str | None, choices: _Choices) -> WatchRecord | None:
    fields = watch.fields
    spec = load(Started, fields.spec)
    if not spec or not fields.contact_at:
        return None

    card = load(Card, fields.card) or Card()
    opened = load(SessionOpened, stored_opening)
    project = ""
    if opened:
        project = opened.project
    return WatchRecord(
        spec=spec,
        card=card,
        mode=chosen_mode(stored_opening, choices.preferences),
        contact_at=float(fields.contact_at),
        due_at=_time(fields.due_at),
        unread_since=_time(fields.unread_since),
        owner=watch.owner,
        project=project,
        ended_at=_ended_at(card, watch.finished_at),
        noticed=fields.noticed,
        mutes=choices.mutes.over(spec.watch, spec.session),
    )


def _ended_at(card: Card, finished_at: Timestamp | None) -> Timestamp | None:
    """Return when the job ended, which may be long before the monitor heard of that and finished its watch."""
    if finished_at is None:
        return None
    return min(card.ended_at or finished_at, finished_at)


def _time(stored: str | None) -> Timestamp | None:
    if stored:
        return float(stored)
    return None
