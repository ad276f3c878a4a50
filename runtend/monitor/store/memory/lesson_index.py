"""Ranks lessons with SQLite's BM25. The index is this process's own, and follows Redis."""

import json
import math
import sqlite3
import threading
from collections import defaultdict
from functools import cached_property
from typing import Any

from runtend.detect.memory.projects import Folder, project_id
from runtend.monitor.store import keys
from runtend.monitor.store.codec import load
from runtend.protocol.filters import Filter
from runtend.protocol.lessons import Lesson
from runtend.text.normalising.words import words

MOST_WORDS = 40
MOST_MATCHES = 200
WEAKEST = 0.35  # Of the best match's score. Below it, a lesson shares only a common word with the query.

_SCHEMA = """
CREATE VIRTUAL TABLE words USING fts5(obstacle, rest, tokenize = 'porter unicode61');
CREATE TABLE lessons (
    row INTEGER PRIMARY KEY, owner TEXT, id TEXT, place TEXT, project TEXT, repository TEXT, project_id TEXT, at REAL
);
"""
_WANTED = """
(owner = :user OR place IN (SELECT value FROM json_each(:places)))
AND :owner IN ('', owner) AND :project IN ('', project, project_id) AND at >= :after
"""
_NEWEST = f"SELECT owner, id, 0 FROM lessons WHERE {_WANTED} ORDER BY at DESC"
_SEARCH = f"""
SELECT owner, id, bm25(words, 3, 1) AS score FROM words JOIN lessons ON lessons.row = words.rowid
WHERE words MATCH :match AND {_WANTED} ORDER BY score LIMIT {MOST_MATCHES}
"""
_FOLDERS = "SELECT project, repository, count(*) FROM lessons WHERE owner = ? GROUP BY project, repository"


class LessonIndex:
    def __init__(self, redis: Any) -> None:
        self._redis = redis
        self._lock = threading.Lock()
        self._versions: dict[str, str] = {}
        self._rows: defaultdict[str, dict[str, int | None]] = defaultdict(dict)

    @cached_property
    def _db(self) -> sqlite3.Connection:
        db = sqlite3.connect(":memory:", check_same_thread=False)
        db.executescript(_SCHEMA)
        return db

    def find(self, wanted: Filter, user: str, shared: dict[str, list[str]], now: float) -> list[tuple[str, str]]:
        """Owners and ids: the best first, or with no query the newest."""
        # Each word is quoted, so none is taken for an operator.
        match = " OR ".join(f'"{word}"' for word in list(dict.fromkeys(words(wanted.query)))[:MOST_WORDS])
        if wanted.query and not match:
            return []
        places = [keys.ref(owner, project) for owner, projects in shared.items() for project in projects]
        if wanted.within_s:
            after = now - wanted.within_s
        else:
            after = -math.inf
        values = wanted.model_dump() | {"match": match, "user": user, "places": json.dumps(places), "after": after}
        with self._lock:
            self._follow([user, *shared])
            rows = self._db.execute(_SEARCH if match else _NEWEST, values).fetchall()
        return [(owner, name) for owner, name, score in rows if score <= WEAKEST * rows[0][2]]

    def folders(self, user: str) -> list[Folder]:
        with self._lock:
            self._follow([user])
            return [Folder(*row) for row in self._db.execute(_FOLDERS, (user,))]

    def _follow(self, owners: list[str]) -> None:
        for owner, version in zip(owners, self._redis.hmget(keys.LESSON_VERSIONS, owners), strict=True):
            if version != self._versions.get(owner):
                with self._db:
                    self._update(owner, set(self._redis.hkeys(keys.LESSONS + owner)))
                self._versions[owner] = version

    def _update(self, owner: str, ids: set[str]) -> None:
        rows = self._rows[owner]
        for name in rows.keys() - ids:
            self._db.execute("DELETE FROM words WHERE rowid = ?", (rows[name],))
            self._db.execute("DELETE FROM lessons WHERE row = ?", (rows.pop(name),))
        new = list(ids - rows.keys())
        if new:
            stored = self._redis.hmget(keys.LESSONS + owner, new)
        else:
            stored = ()
        for lesson in filter(None, (load(Lesson, text) for text in stored)):
            place = keys.ref(owner, lesson.filed_under)
            project = project_id(lesson.project, lesson.repository)
            fields = owner, lesson.id, place, lesson.project, lesson.repository, project, lesson.at
            row = self._db.execute("INSERT INTO lessons VALUES (NULL, ?, ?, ?, ?, ?, ?, ?)", fields).lastrowid
            texts = f"{lesson.obstacle} {lesson.summary}", " ".join([*lesson.steps, lesson.evidence, lesson.project])
            indexed = [" ".join(words(text)) for text in texts]
            self._db.execute("INSERT INTO words (rowid, obstacle, rest) VALUES (?, ?, ?)", (row, *indexed))
            rows[lesson.id] = row
