"""One line of output, with what several rules need worked out once.

Every pattern here and in the other rules is anchored, bounded or possessive, so none backtracks far.
"""

import re
import zlib
from dataclasses import dataclass, field

from runtend.core.events import Seconds
from runtend.core.jobs.rules.signatures import Signature, Table
from runtend.core.settings import Weight

OWN_OUTPUT = ("stdout", "stderr", "output")
TROUBLE: tuple[Weight, ...] = ("certain", "fatal", "error", "wait", "retry", "hint")

# What loggers, launchers and CI systems put before a program's own words.
_PREFIX = re.compile(
    r"""(?:(?:
        \d{2,4}[-/]\d\d[-/]\d{2,4}(?:[T\ ]\d\d:\d\d:\d\d[.,]?\d{0,9}(?:Z|[-+]\d\d:?\d\d)?)?
      | \d\d:\d\d:\d\d[.,]?\d{0,9}
      | \[(?!ERROR|FATAL|WARN|error|warn|\ *(?:RUN|OK)\ |[\d\ /%.]{1,20}\])[^\[\]]{1,70}+\]:?
      | \([\w.]{1,40}\ pid=\d+[^()]{0,40}\)
      | \ {0,5}(?:INFO|DEBUG)\b(?:\ [\w.]{1,40}:\d+:\ ?)?:?
      | \#\d+\ \d+\.\d+ | \d{1,3}:(?=\ ) | [\w-]{1,30}[-_]\d\ +\| | (?<=\ )-(?=\ )
    )\ ?){1,8}+""",
    re.VERBOSE,
)
_RANK = re.compile(r"(?i)(?<![a-z])(?:rank|default|worker|pid)[ =:_#]?(\d{1,8})\b|^(\d{1,3}): |^\[(\d{1,3})\]:")
# Digits and their punctuation, spaces, and the bytes of UTF-8's bar characters.
_NUMBERS_AND_BARS = b"0123456789.,:+-?<>=#* \t\xe2" + bytes(range(0x80, 0xA0))
# Clocks, durations, rates and addresses.
_VOLATILE = re.compile(
    r"\d(?<![\w.]\d)(?:x[\da-f]++|[\d.,]*+(?::\d[\d:.,]*+|-\d\d-\d\d\w*+"
    r"|\ ?(?:[mµn]?s|secs?|seconds?|mins?|minutes?|[hm](?:\d+[ms])*|秒|[a-zA-Z]{0,8}/[a-z]{1,6})\b))"
)
_COUNTED = re.compile(
    r"(?i)\b(?:attempt|retry|retries|try|tried|total|elapsed|eta|uptime|time|rss|mem|cpu|pid|port)"
    r"\W{1,3}[\d./]++(?: of \d++)?"
    r"|(?<![\w.])(?:\d++ (?:retries|attempts|more|time)|\d++/\d++\)|[\da-f-]{12,}+\b)|_[\da-f]{12,}+\b|第 ?\d++ ?次"
)
_LONG_NUMBER = re.compile(r"\d{5,}+|\d++\.\d++|\d++/\d++")


@dataclass(slots=True)
class Line:
    source: str
    text: str
    now: Seconds
    body: str  # Without timestamps and tags.
    shape: int  # The same for lines that differ only in their numbers.
    matches: dict[Weight, Signature] = field(default_factory=dict)
    alarming: bool = False
    _strand: str | None = None

    @property
    def strand(self) -> str:
        """Who wrote it: a file, and a rank within it. A job's stdout and stderr are one writer."""
        if self._strand is None:
            rank = _RANK.search(self.text, 0, 100)
            file = "" if self.source in OWN_OUTPUT else self.source
            self._strand = f"{file}#{rank[rank.lastindex or 0]}" if rank else file
        return self._strand

    def substance(self, *, strict: bool = False) -> int:
        """The same for lines that differ only in times and rates and, if `strict`, in attempt counts and ids."""
        text = _VOLATILE.sub("", self.body[:300])
        if strict:
            text = _COUNTED.sub("", text)
        if self.alarming:
            text = _LONG_NUMBER.sub("", text)
        return zlib.crc32(text.replace(" ", "").encode())


def read_line(source: str, text: str, now: Seconds, table: Table | None = None) -> Line:
    prefix = _PREFIX.match(text)
    body = text[prefix.end() :] if prefix else text
    line = Line(source, text, now, body, zlib.crc32(text.encode().translate(None, _NUMBERS_AND_BARS)))
    if table and (matches := table.match(body, text) if prefix else table.match(text)):
        line.matches = matches
        line.alarming = any(weight in matches for weight in TROUBLE)
    return line
