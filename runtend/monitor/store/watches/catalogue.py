"""Finds watches and sessions with SQLite. The catalogue is this process's own, and follows Redis's list of changes."""

import sqlite3
import threading
from collections.abc import Mapping
from functools import cached_property
from typing import NamedTuple

from runtend.monitor.store import keys
from runtend.monitor.store.connection.backend import Backend
from runtend.monitor.store.limits import RETENTION_S
from runtend.monitor.store.refs import StreamSubject, session_stream, split_ref, subject_of
from runtend.monitor.store.watches.catalogue_rows import (
    NEEDS_ATTENTION,
    SESSION_STATES,
    WATCH_STATES,
    CatalogueRow,
    session_row,
    watch_row,
)
from runtend.monitor.store.watches.records import Records
from runtend.protocol.events import Timestamp
from runtend.protocol.filters import Filter, SessionFilter, WatchFilter
from runtend.protocol.status import TokenInfo

LOADED_AT_ONCE = 500
SCANNED_AT_ONCE = 5000
MOST_WORDS = 10
MOST_PROJECTS = 200

# The columns are those of a `CatalogueRow`, and `told`, which says whether the watch or session has had any message.
_COLUMNS = [*CatalogueRow._fields, "told"]
_SCHEMA = f"""
CREATE TABLE entries ({", ".join(_COLUMNS)}, PRIMARY KEY (ref));
CREATE INDEX by_time ON entries (kind, until, began, state, urgency, owner);
CREATE INDEX by_state ON entries (kind, state, until, began);
CREATE INDEX by_project ON entries (project, owner);
CREATE INDEX by_attention ON entries (owner, until) WHERE {NEEDS_ATTENTION};
CREATE INDEX by_expiry ON entries (good_until);
"""
_INSERT = f"REPLACE INTO entries VALUES (:{', :'.join(_COLUMNS)})"
_MAY_SEE = "(:admin OR owner = :me)"
_PROJECTS = f"SELECT DISTINCT project FROM entries WHERE project != '' AND {_MAY_SEE} ORDER BY 1 LIMIT {MOST_PROJECTS}"
_LATEST_FIRST = "until DESC, began DESC"
_OWN_FIRST = f"owner != :me, {_LATEST_FIRST}"
_URGENT_FIRST = "owner != :me, urgency, place, ref"


class Found(NamedTuple):
    total: int
    refs: list[str]  # These are the streams on the page that was asked for.

    @property
    def subjects(self) -> list[StreamSubject]:
        return [subject_of(ref) for ref in self.refs]


class Catalogue:
    def __init__(self, backend: Backend, records: Records) -> None:
        self._backend = backend
        self._redis = backend.redis
        self._records = records
        self._lock = threading.Lock()
        self._last_change: str | None = None

    def watches(self, caller: TokenInfo, wanted: WatchFilter) -> Found:
        """Find live watches by their start, and then finished ones by their end, the latest first."""
        return self._find(caller, wanted, _conditions(wanted), _order(wanted))

    def sessions(self, caller: TokenInfo, wanted: SessionFilter) -> Found:
        return self._find(caller, wanted, _conditions(wanted), _order(wanted))

    def needing_attention(self, caller: TokenInfo, wanted: Filter) -> Found:
        """Find the watches and sessions that need attention and that the caller can open, their own first."""
        return self._find(caller, wanted, [NEEDS_ATTENTION, _MAY_SEE], _URGENT_FIRST)

    def count_needing_attention(self, caller: TokenInfo) -> int:
        """Count the caller's own."""
        return self.needing_attention(caller, Filter(owner=caller.name, limit=1)).total

    def needing_none(self, caller: TokenInfo, wanted: WatchFilter | SessionFilter) -> Found:
        """Find those that `needing_attention` leaves out, the caller's own first."""
        conditions = [*_conditions(wanted), f"NOT ({NEEDS_ATTENTION} AND {_MAY_SEE})"]
        if isinstance(wanted, WatchFilter):
            return self._find(caller, wanted, conditions, _OWN_FIRST)
        return self._find(caller, wanted, conditions, _URGENT_FIRST)  # Those at work are not pushed out by ended ones.

    def with_messages(self, caller: TokenInfo, wanted: Filter) -> Found:
        """Find the watches and sessions that have had a message."""
        return self._find(caller, wanted, ["told", _MAY_SEE], _LATEST_FIRST)

    def projects(self, caller: TokenInfo) -> list[str]:
        with self._lock:
            rows = self._db.execute(_PROJECTS, {"admin": caller.admin, "me": caller.name})
            return [project for (project,) in rows]

    @cached_property
    def _db(self) -> sqlite3.Connection:
        db = sqlite3.connect(":memory:", check_same_thread=False)
        db.executescript(_SCHEMA)
        return db

    def _find(self, caller: TokenInfo, wanted: Filter, conditions: list[str], order: str) -> Found:
        now = self._backend.now()
        within_s = min(wanted.within_s or RETENTION_S, RETENTION_S)
        values = wanted.model_dump()
        values.update(me=caller.name, admin=caller.admin, now=now, after=now - within_s, offset=wanted.offset)

        conditions = [*conditions, "until >= :after"]
        for number, word in enumerate(wanted.query.casefold().split()[:MOST_WORDS]):
            values[f"word{number}"] = word
            conditions.append(f"instr({_searchable_text(caller)}, :word{number})")
        if wanted.owner:
            conditions.append("owner = :owner")
        if wanted.project:
            conditions.append(f"project = :project AND {_MAY_SEE}")
        matching = f"FROM entries WHERE {' AND '.join(conditions)}"

        with self._lock:
            self._follow()
            self._renew(now)
            (total,) = self._db.execute(f"SELECT count(*) {matching}", values).fetchone()
            if not total:
                return Found(0, [])
            page = self._db.execute(f"SELECT ref {matching} ORDER BY {order} LIMIT :limit OFFSET :offset", values)
            return Found(total, [ref for (ref,) in page])

    def _follow(self) -> None:
        """Read again whatever has changed in Redis since the last search."""
        changes = []
        if self._last_change:
            changes = self._redis.xrange(keys.LISTED, self._last_change)
        change_ids = [change_id for change_id, _ in changes]

        with self._db:
            if self._last_change in change_ids[:1]:
                self._load({fields["ref"] for _, fields in changes[1:]})
            else:  # This is the first search, or the changes since the last one have been trimmed away.
                change_ids = [change_id for change_id, _ in self._redis.xrevrange(keys.LISTED, count=1)]
                self._db.execute("DELETE FROM entries")
                self._load(self._all_streams())

        if change_ids:
            self._last_change = change_ids[-1]
        else:
            self._last_change = None

    def _renew(self, now: Timestamp) -> None:
        """Read again the rows that time may have changed. A link's polls are on no list of changes."""
        with self._db:
            expired = self._db.execute("SELECT ref FROM entries WHERE good_until < ?", [now])
            self._load({ref for (ref,) in expired})

    def _all_streams(self) -> set[str]:
        watches = self._members_of(keys.LIVE) + self._members_of(keys.FINISHED)
        sessions = [session_stream(*split_ref(ref)) for ref in self._members_of(keys.SESSIONS)]
        return {*watches, *sessions}

    def _members_of(self, index: str) -> list[str]:
        """Return the refs in every user's sorted set of this kind."""
        refs = []
        for key in self._redis.scan_iter(f"{index}*", count=SCANNED_AT_ONCE):
            refs += self._redis.zrange(key, 0, -1)
        return refs

    def _load(self, streams: set[str]) -> None:
        refs = list(streams)
        for start in range(0, len(refs), LOADED_AT_ONCE):
            self._replace_rows(refs[start : start + LOADED_AT_ONCE])

    def _replace_rows(self, refs: list[str]) -> None:
        now = self._backend.now()
        with self._redis.pipeline(transaction=False) as pipeline:
            for ref in refs:
                pipeline.exists(keys.MESSAGES + ref)
            told = dict(zip(refs, pipeline.execute(), strict=True))
        watches, sessions = self._records.at(refs)

        rows = [watch_row(watch, now) for watch in watches]
        # A session with no agent is there for one job only, and that job has its own row.
        rows += [session_row(session, now) for session in sessions if session.opened.has_agent]
        self._db.executemany("DELETE FROM entries WHERE ref = ?", [(ref,) for ref in refs])
        self._db.executemany(_INSERT, [row._asdict() | {"told": told.get(row.ref)} for row in rows])


def _conditions(wanted: WatchFilter | SessionFilter) -> list[str]:
    if isinstance(wanted, WatchFilter):
        return ["kind = 'watch'", *_state_conditions(wanted.state, WATCH_STATES)]
    return ["kind = 'session'", *_state_conditions(wanted.state, SESSION_STATES), _MAY_SEE]


def _order(wanted: WatchFilter | SessionFilter) -> str:
    if wanted.state == "attention":
        return _URGENT_FIRST
    return _LATEST_FIRST


def _state_conditions(state: str, known: Mapping[str, str]) -> list[str]:
    if not state:
        return []
    return [known.get(state, "state = :state")]


def _searchable_text(caller: TokenInfo) -> str:
    if caller.admin:
        return "text"
    return "CASE owner WHEN :me THEN text ELSE public END"
