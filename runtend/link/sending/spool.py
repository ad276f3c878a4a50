"""Events on disk until the monitor has them. One locked link owns each spool."""

import json
import logging
import secrets
import sqlite3
import threading
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, closing, suppress
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock, Timeout

from runtend.link.sending.salvage import is_torn, marks_of_loss, readable_events, readable_open_watches
from runtend.link.sending.thinning import BULK, NOT_CONTENT, counted, counted_under, thinned
from runtend.protocol.events import MAX_BATCH_BYTES, MAX_BATCH_EVENTS, Ended, Event, Gap, Missed, Started

log = logging.getLogger(__name__)

BATCH_BYTES = MAX_BATCH_BYTES // 2
KEPT_S = 7 * 24 * 3600
MAX_LEFT_BEHIND = 200
THINNED_TO = 0.75  # This share of the bound is left, so that the next event need not thin the spool again.
# A salvage skips this many numbers, since the monitor may have had later events than any that could be read.
SKIPPED_NUMBERS = 2**40

_SCHEMA = """
PRAGMA locking_mode = EXCLUSIVE;  -- Needs no shared memory, so it works over NFS.
PRAGMA journal_mode = WAL;
PRAGMA synchronous = OFF;  -- Neither a job nor an agent waits for a busy disk. So a power cut can tear the file.
PRAGMA wal_autocheckpoint = 100;
PRAGMA user_version = 1;
CREATE TABLE IF NOT EXISTS events (seq INTEGER PRIMARY KEY, type TEXT, at REAL, body BLOB);
CREATE TABLE IF NOT EXISTS open_watches (watch TEXT PRIMARY KEY);
CREATE TABLE IF NOT EXISTS counter (one INTEGER PRIMARY KEY, seq INTEGER);
INSERT OR IGNORE INTO counter VALUES (1, 0);
"""
_THINNABLE = f"seq > ? AND type IN {BULK}"


@dataclass(frozen=True)
class SpooledEvent:
    seq: int
    at: float
    body: bytes


class Spool:
    def __init__(self, path: Path, max_bytes: int) -> None:
        """Open or create the spool. Raises `filelock.Timeout` if another link owns it."""
        self.id = path.stem
        self._path = path
        self._max_bytes = max_bytes
        self._lock = threading.Lock()
        self._offered = 0  # The last event that has been in a batch.
        self._unwritten: list[Event] = []
        self.behind = False  # The last batch could not hold all that there was.
        with ExitStack() as held:
            held.enter_context(FileLock(path.with_suffix(".lock"), blocking=False, thread_local=False))
            try:
                self._open(path, held)
            except (ValueError, sqlite3.DatabaseError) as error:
                if not is_torn(error):
                    raise
                log.warning("spool %s is torn, and is being salvaged", self.id, exc_info=True)
                self._db.close()
                self._salvage(held)
            self._held = held.pop_all()

    def _open(self, path: Path, held: ExitStack) -> None:
        self._db = held.enter_context(closing(sqlite3.connect(path, check_same_thread=False)))
        self._db.executescript(_SCHEMA)
        for (body,) in self._db.execute("SELECT body FROM events"):
            json.loads(body)  # Fail now, not at every send.
        (self._seq,) = self._db.execute("SELECT seq FROM counter").fetchone()
        self._size = self._measure()

    def _salvage(self, held: ExitStack) -> None:
        """Replace the file with all that can be read of it. It stays as it is until that has been written."""
        events = readable_events(self._path)
        open_watches = readable_open_watches(self._path)
        draft = self._path.with_suffix(".new")
        draft.unlink(missing_ok=True)
        self._open(draft, held)
        ends: list[Event] = []
        with self._db:
            self._db.executemany("INSERT INTO open_watches VALUES (?)", [(watch,) for watch in open_watches])
            for event in events:
                self._seq = event.seq - 1  # It keeps its number, since the monitor may have had it already.
                if isinstance(event, Ended):
                    ends.append(event)  # These go last, as nothing counts after one.
                else:
                    self._write([event])
            self._seq += SKIPPED_NUMBERS
            self._write([*marks_of_loss(events), *ends])
        self._db.close()
        self._path.with_suffix(".db-wal").unlink(missing_ok=True)
        draft.replace(self._path)
        self._open(self._path, held)

    @classmethod
    def create(cls, folder: Path, max_bytes: int) -> "Spool":
        return cls(folder / f"{secrets.token_hex(8)}.db", max_bytes)

    @property
    def empty(self) -> bool:
        return not self._size

    @property
    def has_a_full_batch(self) -> bool:
        return self._size >= BATCH_BYTES

    def append(self, events: Iterable[Event]) -> None:
        """Store events. If this raises, as on a full disk, they go with the next ones, their bulk as a count."""
        with self._lock:
            events = [*self._unwritten, *events]
            self._unwritten = []
            try:
                with self._db:
                    self._write(events)
            except sqlite3.Error:
                self._unwritten = thinned(events)
                self._size = self._measure()
                raise

    def next_batch(self) -> tuple[list[SpooledEvent], bool]:
        """Return the oldest events, and whether more wait behind them."""
        with self._lock:
            rows: list[SpooledEvent] = []
            size = 0
            query = "SELECT seq, at, body FROM events ORDER BY seq LIMIT ?"
            for seq, at, body in self._db.execute(query, (MAX_BATCH_EVENTS,)):
                if rows and size + len(body) > BATCH_BYTES:
                    break
                rows.append(SpooledEvent(seq, at, body))
                size += len(body)
                self._offered = max(self._offered, seq)
            self.behind = size < self._size
            return rows, self.behind

    def accepted(self, rows: Sequence[SpooledEvent]) -> None:
        with self._lock:
            with self._db:
                self._db.execute("DELETE FROM events WHERE seq <= ?", (rows[-1].seq,))
            self._size -= sum(len(row.body) for row in rows)

    def give_up(self, rows: Sequence[SpooledEvent]) -> None:
        """Drop events that the monitor will never take. What they said is counted as lost."""
        with self._lock, self._db:
            for row in rows:
                self._db.execute("DELETE FROM events WHERE seq = ?", (row.seq,))
                event = json.loads(row.body)
                if event["type"] not in NOT_CONTENT and event.keys() & {"watch", "session"}:
                    self._put(counted(event | {"source": ""}), row.seq)
            self._size = self._measure()

    def abandon_watches(self) -> None:
        """End the open watches of a spool whose link has died, since nobody watches their jobs any more."""
        names = [name for (name,) in self._db.execute("SELECT watch FROM open_watches")]
        self.append(Ended(watch=name, at=time.time(), how="abandoned") for name in names)

    def close(self) -> None:
        """Close the spool. Its file stays only if the next link has something to send from it."""
        with self._lock:
            with self._held:
                done = self.empty and not self._db.execute("SELECT 1 FROM open_watches").fetchone()
            if done:
                _remove(self._path)

    def _write(self, events: list[Event]) -> None:
        for event in events:
            self._seq += 1
            self._put(event, self._seq)
            if isinstance(event, Started) and not event.resumable:
                self._db.execute("INSERT OR IGNORE INTO open_watches VALUES (?)", (event.watch,))
            elif isinstance(event, Ended):
                self._db.execute("DELETE FROM open_watches WHERE watch = ?", (event.watch,))
        self._db.execute("UPDATE counter SET seq = ?", (self._seq,))
        if self._size > self._max_bytes:
            self._thin()

    def _put(self, event: Event, seq: int) -> None:
        numbered = event.model_copy(update={"seq": seq})
        body = numbered.model_dump_json().encode()
        self._db.execute("INSERT INTO events VALUES (?, ?, ?, ?)", (seq, getattr(event, "type", ""), event.at, body))
        self._size += len(body)

    def _thin(self) -> None:
        """Replace the oldest bulk with one count per source or session. What was offered may already be counted."""
        counts: dict[tuple[str, ...], Gap | Missed] = {}
        places: dict[tuple[str, ...], int] = {}  # Each count takes the number of the last event that it stands for.
        excess = self._size - int(self._max_bytes * THINNED_TO)
        through = 0
        query = f"SELECT seq, body FROM events WHERE {_THINNABLE} ORDER BY seq"
        for seq, body in self._db.execute(query, (self._offered,)):
            if excess <= 0:
                break
            excess -= len(body)
            through = seq
            event = json.loads(body)
            if event["type"] != "heartbeat":
                name = counted_under(event)
                counts[name] = counted(event, counts.get(name))
                places[name] = seq

        self._db.execute(f"DELETE FROM events WHERE {_THINNABLE} AND seq <= ?", (self._offered, through))
        for name, count in counts.items():
            self._put(count, places[name])
        self._size = self._measure()

    def _measure(self) -> int:
        return int(self._db.execute("SELECT total(length(body)) FROM events").fetchone()[0])


def left_behind(folder: Path, max_bytes: int) -> Iterator[Spool]:
    """Yield the spools that no link owns, oldest first, each open for its turn of the loop."""
    for path in _prune(folder):
        try:
            spool = Spool(path, max_bytes)
        except Timeout:
            continue
        except sqlite3.Error:
            log.exception("spool %s could not be opened", path.stem)
            continue
        try:
            with closing(spool):
                spool.abandon_watches()
                yield spool
        except sqlite3.Error:  # It stays for a later link, and the next one has its turn.
            log.exception("spool %s could not be written", spool.id)


def count_owned(folder: Path) -> int:
    """Return how many links are running."""
    count = 0
    for path in folder.glob("*.db"):
        try:
            with FileLock(path.with_suffix(".lock"), blocking=False):
                pass
        except Timeout:
            count += 1
    return count


def _prune(folder: Path) -> list[Path]:
    """Delete what has piled up for a monitor that never answers, and return the rest, oldest first."""
    ages = {}
    for path in folder.glob("*.db"):
        with suppress(FileNotFoundError):
            ages[path] = time.time() - path.stat().st_mtime
    newest_first = sorted(ages, key=ages.__getitem__)
    for rank, path in enumerate(newest_first):
        if rank >= MAX_LEFT_BEHIND or ages[path] > KEPT_S:
            with suppress(Timeout), FileLock(path.with_suffix(".lock"), blocking=False):
                log.warning("giving up spool %s, which could not be sent in time", path.stem)
                _remove(path)
    return [path for path in reversed(newest_first) if path.exists()]


def _remove(path: Path) -> None:
    for suffix in (".db", ".db-wal", ".lock"):
        try:
            path.with_suffix(suffix).unlink(missing_ok=True)
        except OSError:  # Windows deletes no lock that is held.
            log.debug("a file of spool %s could not be deleted", path.stem, exc_info=True)
