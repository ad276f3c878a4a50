"""What is kept of a member besides their work: their machines, and what a name holds until it starts afresh."""

import time
from datetime import datetime, timezone

from runtend.monitor.store import keys
from runtend.monitor.store.codec import load
from runtend.monitor.store.connection.backend import Backend
from runtend.monitor.store.limits import MAX_MACHINES, SPOOL_MEMORY_S
from runtend.monitor.store.memory.lessons import Lessons
from runtend.monitor.store.team.tokens import Tokens
from runtend.protocol.members import Holdings
from runtend.protocol.status import MachineInfo

NOTE_EVERY_S = 30


class Members:
    def __init__(self, backend: Backend, lessons: Lessons, tokens: Tokens) -> None:
        self._backend = backend
        self._redis = backend.redis
        self._lessons = lessons
        self._tokens = tokens
        self._noted: set[tuple[str, str, str]] = set()
        self._period = 0.0

    def is_news(self, user: str, machine: str, version: str) -> bool:
        """True at most once in a while for each, with no call to Redis."""
        if (period := time.monotonic() // NOTE_EVERY_S) != self._period or len(self._noted) > 100_000:
            self._period = period
            self._noted = set()
        known = (user, machine, version) in self._noted
        self._noted.add((user, machine, version))
        return not known

    def note_contact(self, user: str, machine: str, version: str) -> None:
        info = MachineInfo(name=machine, version=version, contact_at=self._backend.now())
        key = keys.MACHINES + user
        if self._redis.hset(key, machine, info.model_dump_json()):
            for old in self.machines(user)[MAX_MACHINES:]:
                self._redis.hdel(key, old.name)
        self._redis.expire(key, SPOOL_MEMORY_S)

    def machines(self, user: str) -> list[MachineInfo]:
        """The one last heard of first."""
        found = (load(MachineInfo, stored) for stored in self._redis.hvals(keys.MACHINES + user))
        return sorted(filter(None, found), key=lambda machine: -machine.contact_at)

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
        former = f"{user[:40]}-until-{datetime.fromtimestamp(self._backend.now(), timezone.utc):%Y%m%d-%H%M%S}"
        lessons = self._lessons.newest(user)
        self._lessons.add(former, [lesson.model_copy(update={"owner": former}) for lesson in reversed(lessons)])
        for project in self._lessons.shared().get(user, ()):
            self._lessons.share(former, project, shared=True)
            self._lessons.share(user, project, shared=False)
        self._lessons.forget(user, [lesson.id for lesson in lessons])
        self._backend.run("forget_member", user)
        if counters := [name for name, _ in self._redis.hscan_iter(keys.METRICS, f"rule/{user}/*")]:
            self._redis.hdel(keys.METRICS, *counters)
        if lessons:
            return former
        return None
