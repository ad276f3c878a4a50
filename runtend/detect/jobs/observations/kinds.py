"""Learns a job's kinds of line as they come, by the Drain method (He et al., ICWS 2017).

Lines with as many words, and the same first word, are compared. One that shares most words with a template is of
its kind, and the words that differ become wildcards.
"""

import zlib
from dataclasses import dataclass, field

from runtend.detect.bounded import touch
from runtend.text.normalising.volatile import WILDCARD

KEPT_GROUPS = 40
KINDS_IN_GROUP = 4
ALIKE = 0.6  # A line has at least this share of its words in common with its template.


@dataclass(slots=True)
class Kind:
    id: int
    words: tuple[str, ...]
    lines: int = 0

    def take_in(self, words: tuple[str, ...]) -> bool:
        """Return whether a line with these words is of this kind, and if so widen the template to fit it."""
        widened = list(self.words)
        for at, word in enumerate(words):
            if widened[at] != word:
                widened[at] = WILDCARD

        shared = len(words) - widened.count(WILDCARD)
        # Numbers say nothing either way, so they are left out of the count.
        compared = len(words) - min(words.count(WILDCARD), self.words.count(WILDCARD))
        if shared < ALIKE * compared:
            return False
        self.words = tuple(widened)
        return True


@dataclass
class Kinds:
    groups: dict[str, list[Kind]] = field(default_factory=dict)

    def learn(self, words: tuple[str, ...]) -> Kind:
        """Return the kind of a line with these words, which may be a new one."""
        key = "0 "
        if words:
            key = f"{len(words)} {words[0]}"
        group = touch(self.groups, key, list, KEPT_GROUPS)

        for kind in group:
            if kind.words == words or kind.take_in(words):
                kind.lines += 1
                return kind

        kind = Kind(zlib.crc32(" ".join(words).encode()), words, lines=1)
        group.append(kind)
        del group[:-KINDS_IN_GROUP]
        return kind
