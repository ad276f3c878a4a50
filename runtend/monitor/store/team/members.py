"""A member's machines, a count of all that is kept under their name, and freeing that name for someone else."""

import time
from datetime import datetime, timezone

from runtend.monitor.store import keys
from runtend.monitor.store.codec import load_all
from runtend.monitor.store.connection.backend import Backend
from runtend.monitor.store.limits import MAX_MACHINES, SPOOL_MEMORY_S
from runtend.monitor.store.memory.lessons import Lessons
from runtend.monitor.store.team.tokens import Tokens
from runtend.protocol.members import Holdings
from runtend.protocol.status import MachineInfo

NOTE_EVERY_S = 30
MOST_NOTED = 100_000
KEPT_NAME_CHARS = 40  # With its suffix, a former name must still be short enough for a token.


class Members:
    def __init__(self, backend: Backend, lessons: Lessons, tokens: Tokens) -> None:
        self._backend = backend
        self._redis = backend.redis
        self._lessons = lessons
        self._tokens = tokens
        self._noted: set[tuple[str, str, str]] = set()
        self._period = 0.0

    def is_news(self, user: str, machine: str, version: str) -> bool:
        """Return whether this contact is worth storing, which it is only now and then. This does not call Redis."""
        period = time.monotonic() // NOTE_EVERY_S
        if period != self._period or len(self._noted) > MOST_NOTED:
            self._period = period
            self._noted = set()
        known = (user, machine, version) in self._noted
        self._noted.add((user, machine, version))
        return not known

    def note_contact(self, user: str, machine: str, version: str) -> None:
        info = MachineInfo(name=machine, version=version, contact_at=self._backend.now())
        key = keys.MACHINES + user
        is_new = self._redis.hset(key, machine, info.model_dump_json())
        if is_new:
            for old in self.machines(user)[MAX_MACHINES:]:
                self._redis.hdel(key, old.name)
        self._redis.expire(key, SPOOL_MEMORY_S)

    def machines(self, user: str) -> list[MachineInfo]:
        """Return a user's machines, the one last heard of first."""
        machines = load_all(MachineInfo, self._redis.hvals(keys.MACHINES + user))
        return sorted(machines, key=lambda machine: machine.contact_at, reverse=True)

    def holdings(self, user: str) -> Holdings:
        redis = self._redis
        return Holdings(
            tokens=len([token for token in self._tokens.all() if token.name == user]),
            jobs=redis.zcard(keys.LIVE + user) + redis.zcard(keys.FINISHED + user),
            sessions=redis.zcard(keys.SESSIONS + user),
            baselines=redis.hlen(keys.BASELINES + user),
            ratings=redis.hlen(keys.RATINGS + user),
            mutes=redis.zcard(keys.MUTES + user),
            lessons=redis.hlen(keys.LESSONS + user),
            shared_projects=len(self._lessons.shared().get(user, ())),
            personal_settings=bool(redis.exists(keys.PREFERENCES + user)),
        )

    def start_afresh(self, user: str) -> str | None:
        """Delete the name's history. Its lessons move to another name, which is returned. Shared ones stay shared."""
        now = datetime.fromtimestamp(self._backend.now(), timezone.utc)
        former = f"{user[:KEPT_NAME_CHARS]}-until-{now:%Y%m%d-%H%M%S}"
        lessons = self._lessons.newest(user)
        self._lessons.add(former, [lesson.model_copy(update={"owner": former}) for lesson in reversed(lessons)])
        for project in self._lessons.shared().get(user, ()):
            self._lessons.share(former, project, shared=True)
            self._lessons.share(user, project, shared=False)
        self._lessons.forget(user, [lesson.id for lesson in lessons])

        self._backend.run("forget_member", user)
        counters = [name for name, _ in self._redis.hscan_iter(keys.METRICS, f"rule/{user}/*")]
        if counters:
            self._redis.hdel(keys.METRICS, *counters)
        if lessons:
            return former
        return None
