"""Stores the batches that arrive together with one hop to a thread and two round trips to Redis."""

import asyncio
from typing import NamedTuple

from runtend.monitor.store import Store
from runtend.protocol.events import Accepted, Batch

MOST_AT_ONCE = 100

Stored = tuple[str, Accepted] | None  # With the sender's name. None for a token that is unknown.


class _Waiting(NamedTuple):
    token: str
    batch: Batch
    stored: asyncio.Future[Stored]


class GroupCommit:
    """Used from the event loop alone. A batch that comes to an idle process waits for no other."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._waiting: list[_Waiting] = []
        self._storing: asyncio.Task[None] | None = None

    def store(self, token: str, batch: Batch) -> asyncio.Future[Stored]:
        self._waiting.append(waiting := _Waiting(token, batch, asyncio.get_running_loop().create_future()))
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
                # Or each group would wait out its own timeout.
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

    def _store_group(self, group: list[_Waiting]) -> list[Stored | Exception]:
        callers = self._store.tokens.find_each([waiting.token for waiting in group])
        known = {at: caller.name for at, caller in enumerate(callers) if caller}
        answers = self._store.streams.ingest([(user, group[at].batch) for at, user in known.items()])
        results: list[Stored | Exception] = [None] * len(group)
        for (at, user), answer in zip(known.items(), answers, strict=True):
            if isinstance(answer, Exception):
                results[at] = answer
            else:
                results[at] = (user, answer)
        return results
