"""Stores the batches that arrive together with one hop to a thread and two round trips to Redis."""

import asyncio
from typing import NamedTuple

from runtend.monitor.store import Store
from runtend.protocol.events import Accepted, Batch

MOST_AT_ONCE = 100


class Stored(NamedTuple):
    user: str
    accepted: Accepted


class _Waiting(NamedTuple):
    token: str
    batch: Batch
    stored: asyncio.Future[Stored | None]


class GroupCommit:
    """Only the event loop may use this. A batch that comes to an idle process waits for no other."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._waiting: list[_Waiting] = []
        self._storing: asyncio.Task[None] | None = None

    def store(self, token: str, batch: Batch) -> asyncio.Future[Stored | None]:
        """Store a batch with the next group. The result is None if the token is unknown."""
        waiting = _Waiting(token, batch, asyncio.get_running_loop().create_future())
        self._waiting.append(waiting)
        if not self._storing or self._storing.done():
            self._storing = asyncio.create_task(self._store_all())
        return waiting.stored

    async def _store_all(self) -> None:
        while self._waiting:
            group = self._waiting[:MOST_AT_ONCE]
            self._waiting = self._waiting[MOST_AT_ONCE:]
            try:
                results = await asyncio.to_thread(self._store_group, group)
            except Exception as error:
                # All that wait fail with this group, or each later group would wait out its own timeout.
                group = group + self._waiting
                self._waiting = []
                results = [error] * len(group)
            for waiting, result in zip(group, results, strict=True):
                if waiting.stored.cancelled():
                    continue
                if isinstance(result, Exception):
                    waiting.stored.set_exception(result)
                else:
                    waiting.stored.set_result(result)

    def _store_group(self, group: list[_Waiting]) -> list[Stored | Exception | None]:
        callers = self._store.tokens.find_each([waiting.token for waiting in group])
        users = {index: caller.name for index, caller in enumerate(callers) if caller}
        answers = self._store.streams.ingest([(user, group[index].batch) for index, user in users.items()])

        results: list[Stored | Exception | None] = [None] * len(group)
        for index, answer in zip(users, answers, strict=True):
            if isinstance(answer, Exception):
                results[index] = answer
            else:
                results[index] = Stored(users[index], answer)
        return results
