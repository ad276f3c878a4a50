"""One job's kept output, as any process on its machine reads it."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from runtend.errors import RuntendError
from runtend.link.kept.about import FORMAT, About
from runtend.link.kept.in_place import FileInPlace
from runtend.link.kept.parts import Hole, KeptText, Part, TextBlock
from runtend.link.kept.store import KeptStore
from runtend.text.patterns import LinePattern
from runtend.text.secrets import Redactor


class KeptOutput:
    def __init__(self, store: KeptStore, about: About, redactor: Redactor, may_read: Callable[[Path], bool]) -> None:
        """`redactor` and `may_read` are for the files that are read in place."""
        if about.format > FORMAT:
            raise RuntendError(f"the output of {about.id} was kept by a newer runtend; upgrade to read it")
        self.about = about
        self._store = store
        self._redactor = redactor
        self._may_read = may_read
        self._text = KeptText(store.folder_of(about.id))
        self._files: dict[str, FileInPlace] = {}

    def parts(self) -> list[Part]:
        """Return the kept text and then each file. A later call gives the same ones, and any that are new."""
        for span in self.about.files:
            file = self._files.get(span.path)
            if file and file.span.inode == span.inode:
                file.span = span
            else:
                self._files[span.path] = FileInPlace(span, self.about, self._redactor, self._may_read)
        return [self._text, *self._files.values()]

    def goes_on(self) -> bool:
        """Look again whether more may come. After the first false, one more `read` of each part gets all the rest."""
        was_live = self.about.is_live  # Asked first, since a link may write its last note and exit in between.
        about = self._store.get(self.about.id)
        if not about:
            return False
        self.about = about
        return about.writer is not None and (was_live or about.is_live)


def with_unfinished(part: Part) -> Iterator[TextBlock | Hole]:
    """Read a part for the last time, so with the lines that have no end yet."""
    yield from part.read()
    for number, line in enumerate(part.unfinished(), part.next_line):
        yield TextBlock(number, f"{line}\n".encode(errors="replace"))


def matching(items: Iterable[TextBlock | Hole], pattern: LinePattern) -> Iterator[TextBlock | Hole]:
    """Yield each line that matches as a block of its own, and the holes, where nothing could be searched."""
    for item in items:
        if isinstance(item, Hole):
            yield item
            continue
        number = item.first
        counted_to = 0
        for start, end in pattern.matching_lines(item.text):
            number += item.text.count(b"\n", counted_to, start)
            counted_to = start
            yield TextBlock(number, item.text[start:end])


def last_lines(items: Iterable[TextBlock | Hole], count: int) -> list[TextBlock | Hole]:
    """Return that many last lines, with the holes among and after them."""
    last: deque[tuple[TextBlock | Hole, int]] = deque()
    held = 0
    for item in items:
        lines = 0
        if isinstance(item, TextBlock):
            lines = item.text.count(b"\n")
        last.append((item, lines))
        held += lines
        while last and held - last[0][1] >= count:
            held -= last.popleft()[1]

    kept = [item for item, _ in last]
    if kept and isinstance(kept[0], TextBlock) and held > count:
        *_, rest = kept[0].text.split(b"\n", held - count)
        kept[0] = TextBlock(kept[0].first + held - count, rest)
    return kept
