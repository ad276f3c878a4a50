"""One kind of thing that can be mended."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Literal

from runtend.cli.review.past import PastSession
from runtend.cli.review.stretch import Stretch

# A topic's evidence is of calls, of calls with their results, or of words that must be kept whole.
Quoted = Literal["calls", "results", "words"]


def _nothing_more(stretches: Sequence[Stretch]) -> list[str]:
    return []


@dataclass(frozen=True)
class Topic:
    name: str  # As `--json` gives it.
    one: str  # What one of them is called, and then several.
    many: str
    find: Callable[[PastSession], Iterable[Stretch]]
    step: str  # The one step that would help.
    quotes: Quoted = "words"
    has_several_causes: bool = False  # Then each example says which it has.
    remarks: Callable[[Sequence[Stretch]], list[str]] = _nothing_more  # Sentences about all that were found.
