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
from runtend.monitor.store.codec import load_all
from runtend.monitor.store.refs import make_ref
from runtend.protocol.filters import Filter
from runtend.protocol.lessons import Lesson
from runtend.text.normalising.words import words

MOST_WORDS = 40
MOST_MATCHES = 200
WEAKEST = 0.35  # Below this share of the best match's score, a lesson has only a common word of the query.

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
_NEWEST = f"SELECT owner, id FROM lessons WHERE {_WANTED} ORDER BY at DESC"
# A word in the obstacle or the summary counts three times as much as any other.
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
        """Return the owner and id of each lesson that matches: the best first, or with no query the newest."""
        match = _any_word_of(wanted.query)
        if wanted.query and not match:
            return []

        places = []
        for owner, projects in shared.items():
            places += [make_ref(owner, project) for project in projects]
        if wanted.within_s:
            after = now - wanted.within_s
        else:
            after = -math.inf
        values = wanted.model_dump() | {"match": match, "user": user, "places": json.dumps(places), "after": after}

        with self._lock:
            self._follow([user, *shared])
            if not match:
                return self._db.execute(_NEWEST, values).fetchall()
            rows = self._db.execute(_SEARCH, values).fetchall()
        # SQLite's scores are negative, and the lowest is the best.
        best = min((score for _, _, score in rows), default=0)
        return [(owner, name) for owner, name, score in rows if score <= WEAKEST * best]

    def folders(self, user: str) -> list[Folder]:
        with self._lock:
            self._follow([user])
            return [Folder(*row) for row in self._db.execute(_FOLDERS, (user,))]

    def _follow(self, owners: list[str]) -> None:
        """Read again the lessons of each of these users whose lessons have changed."""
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
            for lesson in load_all(Lesson, self._redis.hmget(keys.LESSONS + owner, new)):
                rows[lesson.id] = self._insert(owner, lesson)

    def _insert(self, owner: str, lesson: Lesson) -> int | None:
        """Return the number of the lesson's row."""
        place = make_ref(owner, lesson.filed_under)
        project = project_id(lesson.project, lesson.repository)
        fields = (owner, lesson.id, place, lesson.project, lesson.repository, project, lesson.at)
        row = self._db.execute("INSERT INTO lessons VALUES (NULL, ?, ?, ?, ?, ?, ?, ?)", fields).lastrowid

        obstacle = _indexed([lesson.obstacle, lesson.summary])
        rest = _indexed([*lesson.steps, lesson.evidence, lesson.project])
        self._db.execute("INSERT INTO words (rowid, obstacle, rest) VALUES (?, ?, ?)", (row, obstacle, rest))
        return row


def _indexed(texts: list[str]) -> str:
    return " ".join(words(" ".join(texts)))


def _any_word_of(query: str) -> str:
    """Return a full-text query. Each word is quoted, so that none is taken for an operator."""
    distinct = list(dict.fromkeys(words(query)))
    return " OR ".join(f'"{word}"' for word in distinct[:MOST_WORDS])
