"""Lessons. They are their owner's, unless the owner shares a project's with the team."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import chain

from runtend.detect.memory.harvest import Harvested
from runtend.detect.memory.lessons import is_proven
from runtend.detect.memory.projects import folder_of, gather
from runtend.monitor.store import keys
from runtend.monitor.store.codec import load_all
from runtend.monitor.store.connection.backend import Backend
from runtend.monitor.store.memory.lesson_index import LessonIndex
from runtend.monitor.store.refs import make_ref, split_ref
from runtend.protocol.events import Seconds, SessionOpened
from runtend.protocol.filters import Filter
from runtend.protocol.lessons import Lesson, Project

CHANGED_AT_ONCE = 500


class Lessons:
    def __init__(self, backend: Backend) -> None:
        self._backend = backend
        self._redis = backend.redis
        self._index = LessonIndex(self._redis)

    def add(self, user: str, lessons: Sequence[Lesson]) -> int:
        """Store lessons, and return how many were new."""
        return self._change(user, [(lesson.id, lesson.model_dump_json()) for lesson in lessons])

    def forget(self, user: str, ids: Sequence[str]) -> int:
        return self._change(user, [(name, "") for name in ids])

    def forget_session(self, user: str, session: str) -> None:
        self.forget(user, [lesson.id for lesson in self.newest(user) if lesson.session == session])

    def newest(self, user: str, count: int = 0) -> list[Lesson]:
        """Return that many of the user's own lessons, or with no count all of them."""
        ids = self._redis.zrevrange(keys.LESSON_DATES + user, 0, count - 1)
        return self._load([(user, name) for name in ids])

    def search(self, user: str, query: str, count: int) -> list[Lesson]:
        if not query:
            return []
        _, lessons = self.find(user, Filter(query=query, limit=count))
        return lessons

    def find(self, user: str, wanted: Filter) -> tuple[int, list[Lesson]]:
        """Return how many of the user's own and the shared lessons match, and one page of them."""
        found = self._index.find(wanted, user, self._shared_by_others(user), self._backend.now())
        page = found[wanted.offset : wanted.offset + wanted.limit]
        return len(found), self._load(page)

    def is_shared(self, owner: str, name: str) -> bool:
        return any(lesson.filed_under in self.shared().get(owner, ()) for lesson in self._load([(owner, name)]))

    def about(self, user: str, clues: Sequence[str]) -> Lesson | None:
        """Return the lesson for the first of these errors that has one, the user's own before a teammate's."""
        shared = self._shared_by_others(user)
        for clue in clues:
            for owner in (user, *shared):
                for lesson in self._with_clue(owner, clue, shared.get(owner, [])):
                    may_see = owner == user or lesson.filed_under in shared[owner]
                    if may_see and is_proven(lesson):
                        return lesson
        return None

    def projects(self, user: str, sessions: Iterable[SessionOpened] = ()) -> list[Project]:
        """Return the user's projects that have lessons, are shared, or have one of these sessions."""
        folders = [*self._index.folders(user), *map(folder_of, sessions)]
        return gather(folders, self.shared().get(user, ()))

    def share(self, user: str, key: str, *, shared: bool) -> None:
        """Share the lessons that are filed under `key`, or stop sharing them."""
        if shared:
            self._redis.sadd(keys.SHARED, make_ref(user, key))
        else:
            self._redis.srem(keys.SHARED, make_ref(user, key))

    def shared(self) -> dict[str, list[str]]:
        """Return the keys of the projects that each user shares."""
        projects = defaultdict(list)
        for ref in sorted(self._redis.smembers(keys.SHARED)):
            user, project = split_ref(ref)
            projects[user].append(project)
        return dict(projects)

    def claim_harvest(self, ref: str, lease_s: Seconds) -> tuple[str, str] | None:
        """Return the session's spec and state, or None if no harvest is due or another worker has it."""
        claimed = self._backend.run("claim_harvest", ref, int(lease_s) + 1)
        if not claimed:
            return None
        spec, state = claimed
        return spec, state

    def commit_harvest(self, ref: str, harvested: Harvested) -> None:
        self._backend.run("commit_harvest", ref, harvested.model_dump_json())

    def _shared_by_others(self, user: str) -> dict[str, list[str]]:
        return {owner: projects for owner, projects in self.shared().items() if owner != user}

    def _with_clue(self, owner: str, clue: str, projects: list[str]) -> list[Lesson]:
        """Return the owner's latest lesson about an error, and the latest in each of these projects."""
        in_projects = [f"{clue} {project}" for project in projects]
        names = self._redis.hmget(keys.CLUES + owner, [clue, *in_projects])
        return self._load([(owner, name) for name in names if name])

    def _change(self, user: str, changes: list[tuple[str, str]]) -> int:
        """Apply pairs of an id and a lesson, where an empty lesson deletes. Return how many had an effect."""
        changed = 0
        for start in range(0, len(changes), CHANGED_AT_ONCE):
            arguments = chain.from_iterable(changes[start : start + CHANGED_AT_ONCE])
            changed += self._backend.run("change_lessons", user, *arguments)
        return changed

    def _load(self, found: Sequence[tuple[str, str]]) -> list[Lesson]:
        with self._redis.pipeline(transaction=False) as pipeline:
            for owner, name in found:
                pipeline.hget(keys.LESSONS + owner, name)
            return load_all(Lesson, pipeline.execute())
