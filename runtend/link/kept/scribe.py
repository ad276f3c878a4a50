"""The work of a keeper's thread: it masks one job's chunks, and keeps that job's folder up to date."""

import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass

from runtend.link.kept.about import UNFINISHED_FILE, About, FileSpan, load_about
from runtend.link.kept.backlog import Chunk
from runtend.link.kept.faults import wrong_passages
from runtend.link.kept.masking import Masker
from runtend.link.kept.share import Share
from runtend.link.kept.store import SHARES, KeptStore
from runtend.protocol.settings import Settings
from runtend.system.home import write_private
from runtend.text.display import clip
from runtend.text.secrets import Redactor
from runtend.text.signatures import table_for

# A sweep looks at every output, so a job makes one only when it has written such a part of the budget.
SWEEP_AFTER = 0.005
SWEEP_AT_THE_END_AFTER = 0.0005
UNFINISHED_CHARS = 2000


@dataclass
class _Source:
    masker: Masker
    end: int = 0


class Scribe:
    """Any method raises `FileNotFoundError` once the folder has been deleted."""

    def __init__(self, store: KeptStore, about: About, settings: Callable[[], Settings], redactor: Redactor) -> None:
        self._store = store
        self._about = about
        self._settings = settings
        self._redactor = redactor
        self._sources: dict[int, _Source] = {}
        self._unfinished = ""
        self._swept_at_bytes = 0
        self._resumes_midway = False

        self._folder = store.create(about.id)
        self._share = Share(self._folder, settings().keep.max_bytes // SHARES, self._find_wrong)
        earlier = load_about(self._folder)
        if earlier:
            self._go_on_from(earlier)
        about.save(self._folder)

    def __enter__(self) -> "Scribe":
        return self

    def __exit__(self, *_: object) -> None:
        """If it has not been closed, still let whoever follows the output know that no more will come."""
        if self._about.writer:
            self._about.writer = None
            with suppress(OSError):
                self._about.save(self._folder)

    def write(self, chunk: Chunk) -> None:
        source = self._source(chunk.source)
        lost = chunk.offset - source.end
        if lost or chunk.follows_a_loss:
            source.masker.skip(lost)
            self._share.lose(lost)
        source.end = chunk.end
        data = bytes(chunk.data)
        if not chunk.offset:
            data = data[self._about.announcement_bytes(data) :]
        self._share.write(source.masker.feed(data))
        self._sweep_after(SWEEP_AFTER)

    def note_unfinished(self) -> None:
        """Let readers see the lines that have no end yet."""
        self._folder.stat()  # An open file can still be written when its folder has gone.
        lines = [source.masker.unfinished() for source in self._sources.values()]
        unfinished = "\n".join(clip(line, UNFINISHED_CHARS) for line in lines if line)
        if unfinished == self._unfinished:
            return
        self._unfinished = unfinished
        with suppress(OSError):  # The disk may be full.
            (self._folder / UNFINISHED_FILE).unlink(missing_ok=True)
            if unfinished:
                write_private(self._folder / UNFINISHED_FILE, unfinished)

    def note_files(self, files: list[FileSpan]) -> None:
        """A file that is noted already keeps its start, unless it has been written anew."""
        known = {span.path: span for span in self._about.files}
        for span in files:
            before = known.get(span.path)
            if not before or before.inode != span.inode or span.start < before.start:
                known[span.path] = span
        if list(known.values()) != self._about.files:
            self._about.files = list(known.values())
            self._about.save(self._folder)

    def note_end(self) -> None:
        """Note that the job has ended, so that a reader waits for what is still to be written."""
        self._about.files = [span.ended() for span in self._about.files]
        self._about.ended_at = time.time()
        self._about.save(self._folder)

    def close(self) -> None:
        about = self._about
        has_ended = about.ended_at is not None
        if has_ended:
            for source in self._sources.values():
                self._share.write(source.masker.finish())
        self._share.close()
        self.note_unfinished()

        about.left_whole = has_ended or not any(source.masker.is_mid_line for source in self._sources.values())
        about.writer = None
        about.save(self._folder)
        self._sweep_after(SWEEP_AT_THE_END_AFTER)

    def _go_on_from(self, earlier: About) -> None:
        about = self._about
        about.began_at = earlier.began_at
        about.sessions = list(dict.fromkeys([*earlier.sessions, *about.sessions]))
        about.files = earlier.files
        self._resumes_midway = not earlier.left_whole
        (self._folder / UNFINISHED_FILE).unlink(missing_ok=True)

    def _source(self, number: int) -> _Source:
        if number not in self._sources:
            masker = Masker(self._redactor, self._about.encoding)
            self._sources[number] = _Source(masker)
            if self._resumes_midway:
                masker.skip(0)
                self._share.lose(0)
        return self._sources[number]

    def _sweep_after(self, part_of_the_budget: float) -> None:
        settings = self._settings().keep
        if self._share.written - self._swept_at_bytes >= part_of_the_budget * settings.max_bytes:
            self._swept_at_bytes = self._share.written
            self._share.limit = self._store.sweep(settings)
            self._share.fit()

    def _find_wrong(self, text: bytes) -> list[tuple[int, int]]:
        return wrong_passages(text, lambda: table_for(self._settings().signatures))
