"""Raw output that waits in memory to be masked. Nothing may wait for that, so in a flood the middle gives way."""

import threading
from collections import Counter, deque
from collections.abc import Reversible
from dataclasses import dataclass, field

CHUNK_BYTES = 256 * 1024
WAITING_BYTES = 64 << 20  # A source with more than this waiting is flooding.
START_BYTES = 4 << 20
NEWEST_BYTES = 4 << 20  # This is more than a `Pipe` holds, so what its search finds is still here.
WRONG_BYTES = 16 << 20
CONTEXT_BYTES = 16 * 1024
_COST_OF_A_CHUNK = 200  # Each takes about this much memory besides its bytes.


@dataclass
class Chunk:
    order: int  # Among those of all sources.
    source: int
    offset: int  # In its source. Bytes are missing where one chunk does not begin at the end of the one before.
    data: bytearray = field(default_factory=bytearray)
    follows_a_loss: bool = False  # Even one whose size nobody knows.

    @property
    def end(self) -> int:
        return self.offset + len(self.data)

    @property
    def cost(self) -> int:
        return len(self.data) + _COST_OF_A_CHUNK


def last_of_each_source(chunks: Reversible[Chunk]) -> list[Chunk]:
    """Return the few chunks that hold the output's end, in their order."""
    last = []
    taken: Counter[int] = Counter()
    for chunk in reversed(chunks):
        if taken[chunk.source] < CHUNK_BYTES:
            last.append(chunk)
            taken[chunk.source] += chunk.cost
    return last[::-1]


class _Queue:
    """One source's chunks."""

    def __init__(self) -> None:
        self.end = 0
        self.newest: deque[Chunk] = deque()
        self.newest_bytes = 0
        self.has_dropped = False  # Since the last time that chunks were taken.
        self.room = WAITING_BYTES
        self.wrong: deque[range] = deque()
        self._spared: deque[Chunk] = deque()
        self._spared_bytes = 0

    def make_room(self) -> None:
        """Drop the oldest chunks, but for the source's start and what looked wrong."""
        while self.newest_bytes > self.room and len(self.newest) > 1:
            chunk = self.newest.popleft()
            self.newest_bytes -= chunk.cost
            if self._is_spared(chunk):
                self._spared.append(chunk)
                self._spared_bytes += chunk.cost
            else:
                self.has_dropped = True

    def first(self) -> Chunk | None:
        return next(iter(self._spared or self.newest), None)

    def pop(self) -> Chunk:
        if self._spared:
            self._spared_bytes -= self._spared[0].cost
            return self._spared.popleft()
        self.newest_bytes -= self.newest[0].cost
        return self.newest.popleft()

    def _is_spared(self, chunk: Chunk) -> bool:
        while self.wrong and self.wrong[0].stop <= chunk.offset:
            self.wrong.popleft()
        if self._spared_bytes >= WRONG_BYTES:
            return False
        return chunk.offset < START_BYTES or bool(self.wrong and self.wrong[0].start < chunk.end)


class RawBacklog:
    """Any thread may call any method, and none of them waits for more than a copy in memory."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._queues: list[_Queue] = []
        self._order = 0

    def __bool__(self) -> bool:
        with self._lock:
            return any(queue.first() for queue in self._queues)

    @property
    def is_flooded(self) -> bool:
        return any(queue.room < WAITING_BYTES for queue in self._queues)

    def is_behind(self, source: int) -> bool:
        return self.is_flooded or self._queues[source].newest_bytes > NEWEST_BYTES

    def new_source(self) -> int:
        with self._lock:
            self._queues.append(_Queue())
            return len(self._queues) - 1

    def add(self, source: int, data: bytes) -> None:
        with self._lock:
            queue = self._queues[source]
            for start in range(0, len(data), CHUNK_BYTES):
                piece = data[start : start + CHUNK_BYTES]
                self._open_chunk(source).data += piece
                queue.end += len(piece)
                queue.newest_bytes += len(piece)
            if queue.newest_bytes > queue.room:
                queue.room = NEWEST_BYTES
                queue.make_room()

    def lose(self, source: int, count: int) -> None:
        with self._lock:
            queue = self._queues[source]
            queue.end += count
            if count > NEWEST_BYTES:  # The link itself cannot keep up, and its search for faults comes first.
                queue.room = NEWEST_BYTES
            self._new_chunk(source).follows_a_loss = True

    def mark_wrong(self, source: int, count: int, behind: int) -> None:
        with self._lock:
            queue = self._queues[source]
            end = queue.end - behind
            oldest = queue.end - queue.newest_bytes
            while queue.wrong and queue.wrong[0].stop <= oldest:
                queue.wrong.popleft()
            queue.wrong.append(range(end - count - CONTEXT_BYTES, end + CONTEXT_BYTES))

    def clear(self) -> None:
        with self._lock:
            self._queues = [_Queue() for _ in self._queues]

    def take(self, at_most: float) -> list[Chunk]:
        """Return the oldest chunks, in the order in which they came, until they hold that many bytes."""
        taken = []
        with self._lock:
            while at_most > 0 and (queue := self._with_the_oldest()):
                taken.append(queue.pop())
                at_most -= taken[-1].cost
            for queue in self._queues:
                if not queue.has_dropped and not queue.first():  # Its flood is over.
                    queue.room = WAITING_BYTES
                queue.has_dropped = False
        return taken

    def _with_the_oldest(self) -> _Queue | None:
        firsts = [chunk for queue in self._queues if (chunk := queue.first())]
        if not firsts:
            return None
        return self._queues[min(firsts, key=lambda chunk: chunk.order).source]

    def _open_chunk(self, source: int) -> Chunk:
        """Return the latest chunk, if it is this source's and has room. Otherwise begin one."""
        newest = self._queues[source].newest
        if newest and newest[-1].order == self._order and len(newest[-1].data) < CHUNK_BYTES:
            return newest[-1]
        return self._new_chunk(source)

    def _new_chunk(self, source: int) -> Chunk:
        queue = self._queues[source]
        self._order += 1
        chunk = Chunk(self._order, source, queue.end)
        queue.newest.append(chunk)
        queue.newest_bytes += chunk.cost
        return chunk
