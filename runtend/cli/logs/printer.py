"""Prints the lines that were asked for. Standard output gets only the job's text, and our notes go to stderr."""

import sys
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from runtend.errors import RuntendError
from runtend.link.kept.output import last_lines, matching, with_unfinished
from runtend.link.kept.parts import OWN_OUTPUT, Hole, Part, TextBlock, UnreadableError
from runtend.text.display import printable
from runtend.text.patterns import LinePattern


@dataclass(frozen=True)
class Selection:
    pattern: LinePattern | None
    tail: int | None
    follows: bool


class Printer:
    def __init__(self, selection: Selection) -> None:
        self._selection = selection
        self._shown_from = OWN_OUTPUT
        self._has_shown = False
        self._unsearched: Hole | None = None
        self._problems: dict[str, UnreadableError] = {}  # By part.

    def show_so_far(self, parts: Sequence[Part], *, is_all: bool = True) -> None:
        """If nothing more will be shown (`is_all`), a last line is printed even though it has no end."""
        tail = self._selection.tail
        for part in parts:
            if tail is not None and not self._selection.pattern:
                part.skip_to_the_last(tail)
            self._show(part, tail, is_all)

    def show_new(self, parts: Sequence[Part], *, is_all: bool) -> None:
        for part in parts:
            self._show(part, None, is_all)

    def finish(self) -> None:
        if self._unsearched:
            note(f"{self._unsearched.amount} could not be kept, and so was not searched")
        if self._problems and not self._has_shown:
            raise RuntendError("; ".join(str(problem) for problem in self._problems.values()))
        for problem in self._problems.values():
            note(str(problem))

    def _show(self, part: Part, tail: int | None, is_all: bool) -> None:
        items: Iterable[TextBlock | Hole] = part.read()
        if is_all:
            items = with_unfinished(part)
        if self._selection.pattern:
            part.look_for(self._selection.pattern)
            items = self._without_holes(matching(items, self._selection.pattern))
        try:
            if tail is not None:
                items = last_lines(items, tail)
            for item in items:
                self._print(part, item)
            self._problems.pop(part.name, None)
        except UnreadableError as error:
            self._problems[part.name] = error
        sys.stdout.flush()

    def _without_holes(self, items: Iterable[TextBlock | Hole]) -> Iterable[TextBlock]:
        """A search tells of all the holes in one note, at its end."""
        for item in items:
            if isinstance(item, Hole):
                self._unsearched = item + (self._unsearched or Hole())
            else:
                yield item

    def _print(self, part: Part, item: TextBlock | Hole) -> None:
        if part.name != self._shown_from:
            self._shown_from = part.name
            note(f"from {part.name}")
        if isinstance(item, Hole):
            note(f"{item.amount} could not be kept here")
        else:
            self._has_shown = True
            sys.stdout.buffer.write(item.text)


def note(words: str) -> None:
    sys.stdout.flush()
    print(f"runtend: {printable(words)}", file=sys.stderr, flush=True)
