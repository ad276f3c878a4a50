"""Learns a job's kinds of line as they come, by the Drain method (He et al., ICWS 2017).

Lines with as many words, and the same first word, are compared. One that shares most words with a template is of
its kind, and the words that differ become wildcards.
"""

import zlib
from dataclasses import dataclass, field

from runtend.text.bounded import touch

KEPT_GROUPS = 40
KINDS_IN_GROUP = 4
ALIKE = 0.6


@dataclass(slots=True)
class Kind:
    id: int
    words: tuple[str, ...]
    lines: int = 0


@dataclass
class Kinds:
    groups: dict[str, list[Kind]] = field(default_factory=dict)

    def learn(self, words: tuple[str, ...]) -> Kind:
        group = touch(self.groups, f"{len(words)} {words[0] if words else ''}", list, KEPT_GROUPS)
        for kind in group:
            if kind.words == words:
                break
            shared = tuple([known if known == word else "*" for known, word in zip(kind.words, words, strict=True)])
            # Numbers say nothing either way, so they are left out of the count.
            if len(words) - shared.count("*") >= ALIKE * (len(words) - min(words.count("*"), kind.words.count("*"))):
                kind.words = shared
                break
        else:
            group.append(kind := Kind(zlib.crc32(" ".join(words).encode()), words))
            del group[:-KINDS_IN_GROUP]
        kind.lines += 1
        return kind
