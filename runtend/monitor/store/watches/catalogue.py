"""Finds watches and sessions with SQLite. The catalogue is this process's own, and follows Redis's list of changes."""

import sqlite3
import threading
from collections.abc import Iterable
from functools import cached_property
from typing import Any, NamedTuple

from runtend.detect.jobs.health import BAD_ENDS
from runtend.monitor.store import keys
from runtend.monitor.store.connection.backend import Backend
from runtend.monitor.store.limits import RETENTION_S
from runtend.monitor.store.watches.records import Records, SessionRecord, WatchRecord
from runtend.protocol.filters import Filter, SessionFilter, WatchFilter
from runtend.protocol.status import SILENT_AFTER_S, TokenInfo

AT_ONCE = 500
MOST_WORDS = 10
QUIET_AT_START_S = 60
LIVE = 1e18  # Sorts a live watch before any that has ended.

# `public` is the text that any member may search, and `text` what the owner and admins may.
_SCHEMA = """
CREATE TABLE entries (ref PRIMARY KEY, kind, owner, project, state, began, until, told, public, text);
CREATE INDEX by_time ON entries (kind, until, began, state);
CREATE INDEX by_state ON entries (kind, state, until, began);
CREATE INDEX by_project ON entries (project, owner);
"""
_INSERT = "REPLACE INTO entries VALUES (:ref, :kind, :owner, :project, :state, :began, :until, :told, :public, :text)"
_TROUBLED = "'trouble', 'lost_contact', 'monitor_failing', 'judge_failing', 'blind', 'unnoticed'"
_WATCH_STATES = {
    "attention": f"state IN ({_TROUBLED}, 'starting') AND (state != 'starting' OR began < :now - {QUIET_AT_START_S})",
    "running": f"until = {LIVE}",
    "ok": f"until = {LIVE} AND (state = 'ok' OR state = 'starting' AND began >= :now - {QUIET_AT_START_S})",
    "finished": f"until < {LIVE}",
    "failed": "state IN ('failed', 'unnoticed')",
}
_SESSION_STATES = {
    "attention": f"(state = 'stuck' OR state = 'working' AND until < :now - {SILENT_AFTER_S})",
    "working": f"state = 'working' AND until >= :now - {SILENT_AFTER_S}",
    "stuck": f"state = 'stuck' AND until >= :now - {SILENT_AFTER_S}",
    "silent": f"state IN ('working', 'stuck') AND until < :now - {SILENT_AFTER_S}",
}
_URGENT_FIRST = "state != 'trouble', owner != :me, "


class Found(NamedTuple):
    total: int
    refs: list[str]


class Catalogue:
    def __init__(self, backend: Backend, records: Records) -> None:
        self._backend = backend
        self._redis = backend.redis
        self._records = records
        self._lock = threading.Lock()
        self._read_to: str | None = None

    def watches(self, caller: TokenInfo, wanted: WatchFilter) -> Found:
        """Live ones by their start, then finished ones by their end, the latest first."""
        if wanted.state:
            condition = _WATCH_STATES.get(wanted.state, "state = :state")
        else:
            condition = "1"
        order = _URGENT_FIRST * (wanted.state == "attention")
        return self._find(caller, wanted, f"kind = 'watch' AND {condition}", order)

    def sessions(self, caller: TokenInfo, wanted: SessionFilter) -> Found:
        if wanted.state:
            condition = _SESSION_STATES.get(wanted.state, "state = :state")
        else:
            condition = "1"
        return self._find(caller, wanted, f"kind = 'session' AND {condition} AND (:admin OR owner = :me)")

    def with_messages(self, caller: TokenInfo, wanted: Filter) -> Found:
        """Watches and sessions alike."""
        return self._find(caller, wanted, "told AND (:admin OR owner = :me)")

    def projects(self, caller: TokenInfo) -> list[str]:
        query = "SELECT DISTINCT project FROM entries WHERE project != '' AND (? OR owner = ?) ORDER BY 1 LIMIT 200"
        with self._lock:
            return [project for (project,) in self._db.execute(query, (caller.admin, caller.name))]

    @cached_property
    def _db(self) -> sqlite3.Connection:
        db = sqlite3.connect(":memory:", check_same_thread=False)
        db.executescript(_SCHEMA)
        return db

    def _find(self, caller: TokenInfo, wanted: Filter, condition: str, order: str = "") -> Found:
        now = self._backend.now()
        words = wanted.query.casefold().split()[:MOST_WORDS]
        values = wanted.model_dump() | {f"word{at}": word for at, word in enumerate(words)}
        values |= {"me": caller.name, "admin": caller.admin, "now": now, "offset": wanted.offset}
        values["after"] = now - min(wanted.within_s or RETENTION_S, RETENTION_S)
        if caller.admin:
            text = "text"
        else:
            text = "CASE owner WHEN :me THEN text ELSE public END"
        conditions = [condition, "until >= :after", *(f"instr({text}, :word{at})" for at in range(len(words)))]
        conditions += ["owner = :owner"] * bool(wanted.owner)
        conditions += ["project = :project AND (:admin OR owner = :me)"] * bool(wanted.project)
        rows = f"FROM entries WHERE {' AND '.join(conditions)}"
        with self._lock:
            self._follow()
            (total,) = self._db.execute(f"SELECT count(*) {rows}", values).fetchone()
            page = f"SELECT ref {rows} ORDER BY {order} until DESC, began DESC LIMIT :limit OFFSET :offset"
            return Found(total, [ref for (ref,) in self._db.execute(page, values)] if total else [])

    def _follow(self) -> None:
        if self._read_to:
            changes = self._redis.xrange(keys.LISTED, self._read_to)
        else:
            changes = []
        with self._db:
            if changes and changes[0][0] == self._read_to:
                self._load({fields["ref"] for _, fields in changes[1:]})
            else:  # The first time, or the changes since have been trimmed away.
                changes = self._redis.xrevrange(keys.LISTED, count=1)
                self._db.execute("DELETE FROM entries")
                self._load(self._all_refs())
        if changes:
            self._read_to = changes[-1][0]
        else:
            self._read_to = None

    def _all_refs(self) -> Iterable[str]:
        for index in (keys.LIVE, keys.FINISHED, keys.SESSIONS):
            for key in self._redis.scan_iter(f"{index}*", count=5000):
                for ref in self._redis.zrange(key, 0, -1):
                    yield keys.stream_of(ref) if index == keys.SESSIONS else ref

    def _load(self, changed: Iterable[str]) -> None:
        changed = list(set(changed))
        for start in range(0, len(changed), AT_ONCE):
            refs = changed[start : start + AT_ONCE]
            with self._redis.pipeline(transaction=False) as pipeline:
                for ref in refs:
                    pipeline.exists(keys.MESSAGES + ref)
                told = dict(zip(refs, pipeline.execute(), strict=True))
            watches = self._records.watches_at([ref for ref in refs if not keys.is_session(ref)])
            sessions = self._records.sessions_at([ref for ref in refs if keys.is_session(ref)])
            # A terminal is a session for one job only, and that job has its entry.
            entries = [*map(_of_watch, watches), *(_of_session(s) for s in sessions if s.opened.host != "terminal")]
            self._db.executemany("DELETE FROM entries WHERE ref = ?", [(ref,) for ref in refs])
            self._db.executemany(_INSERT, [entry | {"told": told.get(entry["ref"])} for entry in entries])


def _of_watch(record: WatchRecord) -> dict[str, Any]:
    spec = record.spec
    card = record.card
    state: str = "lost_contact" if card.lost else card.health
    if card.outcome:
        if record.unnoticed:
            state = "unnoticed"
        elif card.outcome in BAD_ENDS:
            state = "failed"
        else:
            state = card.outcome
    elif state == "no_readable_output":
        queued = spec.scheduler and card.last_output_at is None
        if queued:
            state = "ok"
        elif card.last_output_at is None:
            state = "starting"
        else:
            state = "blind"
    public = f"{record.owner} {spec.purpose[:300]}"
    private = [spec.watch, spec.command[:300], spec.machine, spec.cwd, spec.scheduler, card.source, card.detail[:200]]
    return {
        "ref": keys.ref(record.owner, spec.watch),
        "kind": "watch",
        "owner": record.owner,
        "project": record.project,
        "state": state,
        "began": spec.at,
        "until": record.ended_at or LIVE,
        "public": public.casefold(),
        "text": " ".join([public, record.project, *private]).casefold(),
    }


def _of_session(record: SessionRecord) -> dict[str, Any]:
    opened = record.opened
    card = record.card
    words = [record.owner, opened.session, opened.host, opened.machine, opened.cwd, opened.project]
    return {
        "ref": keys.session_stream(record.owner, opened.session),
        "kind": "session",
        "owner": record.owner,
        "project": opened.project,
        "state": card.condition(card.last_event_at or 0) if card else "idle",
        "began": opened.at,
        "until": (card and card.last_event_at) or opened.at,
        "public": "",
        "text": " ".join([*words, card.request if card else ""]).casefold(),
    }
