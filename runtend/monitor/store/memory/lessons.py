"""Lessons. They are their owner's, unless the owner shares a project's with the team."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from runtend.detect.memory.harvest import Harvested
from runtend.detect.memory.lessons import is_proven
from runtend.detect.memory.projects import folder_of, gather
from runtend.monitor.store import keys
from runtend.monitor.store.codec import load
from runtend.monitor.store.connection.backend import Backend
from runtend.monitor.store.memory.lesson_index import LessonIndex
from runtend.protocol.events import Seconds, SessionOpened
from runtend.protocol.filters import Filter
from runtend.protocol.lessons import Lesson, Project

AT_ONCE = 500


class Lessons:
    def __init__(self, backend: Backend) -> None:
        self._backend = backend
        self._redis = backend.redis
        self._index = LessonIndex(self._redis)

    def add(self, user: str, lessons: Sequence[Lesson]) -> int:
        """Returns how many were new."""
        return self._change(user, [(lesson.id, lesson.model_dump_json()) for lesson in lessons])

    def forget(self, user: str, ids: Sequence[str]) -> int:
        return self._change(user, [(name, "") for name in ids])

    def forget_session(self, user: str, session: str) -> None:
        self.forget(user, [lesson.id for lesson in self.newest(user) if lesson.session == session])

    def newest(self, user: str, count: int = 0) -> list[Lesson]:
        """The user's own; with no count, all of them."""
        ids = self._redis.zrevrange(keys.LESSON_DATES + user, 0, count - 1)
        return self._load([(user, name) for name in ids])

    def search(self, user: str, query: str, count: int) -> list[Lesson]:
        if query:
            return self.find(user, Filter(query=query, limit=count))[1]
        return []

    def find(self, user: str, wanted: Filter) -> tuple[int, list[Lesson]]:
        """How many of the user's own and the shared ones there are, and one page of them."""
        found = self._index.find(wanted, user, self._shared_by_others(user), self._backend.now())
        return len(found), self._load(found[wanted.offset :][: wanted.limit])

    def is_shared(self, owner: str, name: str) -> bool:
        return any(lesson.filed_under in self.shared().get(owner, ()) for lesson in self._load([(owner, name)]))

    def about(self, user: str, clues: Sequence[str]) -> Lesson | None:
        """The lesson for the first of these errors that has one, the user's own before a teammate's."""
        shared = self._shared_by_others(user)
        for clue in clues:
            for owner in (user, *shared):
                in_projects = [f"{clue} {key}" for key in shared.get(owner, ())]
                names = self._redis.hmget(keys.CLUES + owner, [clue, *in_projects])
                for lesson in self._load([(owner, name) for name in names if name]):
                    if is_proven(lesson) and (owner == user or lesson.filed_under in shared[owner]):
                        return lesson
        return None

    def projects(self, user: str, sessions: Iterable[SessionOpened] = ()) -> list[Project]:
        """Those that have lessons, are shared, or have one of these sessions."""
        folders = [*self._index.folders(user), *map(folder_of, sessions)]
        return gather(folders, self.shared().get(user, ()))

    def share(self, user: str, key: str, *, shared: bool) -> None:
        """`key` is what the lessons are filed under."""
        if shared:
            self._redis.sadd(keys.SHARED, keys.ref(user, key))
        else:
            self._redis.srem(keys.SHARED, keys.ref(user, key))

    def shared(self) -> dict[str, list[str]]:
        projects = defaultdict(list)
        for ref in sorted(self._redis.smembers(keys.SHARED)):
            user, _, project = ref.partition("/")
            projects[user].append(project)
        return dict(projects)

    def claim_harvest(self, ref: str, lease_s: Seconds) -> tuple[str, str] | None:
        """The session's spec and state."""
        claimed = self._backend.run("claim_harvest", ref, int(lease_s) + 1)
        if claimed:
            return (claimed[0], claimed[1])
        return None

    def commit_harvest(self, ref: str, harvested: Harvested) -> None:
        self._backend.run("commit_harvest", ref, harvested.model_dump_json())

    def _shared_by_others(self, user: str) -> dict[str, list[str]]:
        return {owner: projects for owner, projects in self.shared().items() if owner != user}

    def _change(self, user: str, pairs: list[tuple[str, str]]) -> int:
        batches = (pairs[start : start + AT_ONCE] for start in range(0, len(pairs), AT_ONCE))
        return sum(self._backend.run("change_lessons", user, *(f for pair in batch for f in pair)) for batch in batches)

    def _load(self, found: Sequence[tuple[str, str]]) -> list[Lesson]:
        with self._redis.pipeline(transaction=False) as pipeline:
            for owner, name in found:
                pipeline.hget(keys.LESSONS + owner, name)
            return [lesson for stored in pipeline.execute() if (lesson := load(Lesson, stored))]
