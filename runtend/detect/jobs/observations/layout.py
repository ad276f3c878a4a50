"""Where a line keeps its counters, readings and rates.

Programs print the same few lines with other numbers. So each is analysed once, as a skeleton in which every number
is `0`, and the answer says which of the line's numbers to look at. No pattern here backtracks far.
"""

import zlib
from dataclasses import dataclass
from functools import lru_cache

from runtend.compat import possessive_re as re
from runtend.detect.jobs.observations import readings
from runtend.detect.jobs.observations.counters import CounterLayout, counter_in, is_curls_meter
from runtend.detect.jobs.observations.readings import NamedValue, Value
from runtend.detect.jobs.observations.skeleton import Amount
from runtend.text.normalising.volatile import BLANKED, blank_incidental, template_words, without_decoration

RANK_WITHIN = 100  # Characters from the line's start.

# What loggers, launchers and CI systems put before a program's own words.
_PREFIX = re.compile(
    r"""(?:(?:
        (?:0[-/]0[-/]0[T\ ]?|0-0\ |[A-Z][a-z]{2}\.?[-\ ]0\ )?0:0:0(?:[.,]0)?(?:Z|[-+]0(?::0)?)? | 0[-/]0[-/]0
      | \[(?!ERROR|FATAL|WARN|error|warn|\ *(?:RUN|OK)\ |[0\ /%]{1,20}\](?!:))[^\[\]]{1,70}+\](?!$):?
      | \([\w.]{1,40}\ pid=0[^()]{0,40}\)
      | \ {0,5}(?:INFO|DEBUG)\b(?:\ [\w.]{1,40}:0:\ ?)?:?
      | \#0\ 0 | 0:(?=\ ) | [\w-]{1,30}[-_]0\ +\| | (?<=\ )-(?=\ )
    )\ ?){1,8}+""",
    re.VERBOSE,
)
_RANK = re.compile(r"(?<![a-z])(?:rank|default|worker|pid)[ =:_#-]?0\b|^0(?=: )|^\[0(?=\]:)")
_NUMBER_MARK = re.compile(f"[0{BLANKED}]")


@dataclass(slots=True)
class Layout:
    """All lines with one skeleton share this. A place counts the numbers of the body, unless its field says not."""

    body: str  # The skeleton without timestamps and tags.
    prefix_numbers: int
    prefix_length: int  # Not counting its numbers.
    words: tuple[str, ...]  # With a wildcard for each that holds a number.
    columns: tuple[str, ...]  # If it could head a table of metrics.
    nans: int
    rank: int | None = None  # Its place among the numbers of the whole line.
    counter: CounterLayout | None = None
    rates: tuple[Amount, ...] = ()
    readings: tuple[NamedValue, ...] = ()
    cells: tuple[Value | None, ...] = ()  # If it could be a row of a table.


@lru_cache(maxsize=4096)
def layout_of(skeleton: str) -> Layout:
    body_start = 0
    prefix = _PREFIX.match(skeleton)
    if prefix:
        body_start = prefix.end()
    body = skeleton[body_start:]
    lowered = body.lower()
    prefix_numbers = skeleton.count("0", 0, body_start)

    layout = Layout(
        body=body,
        prefix_numbers=prefix_numbers,
        prefix_length=body_start - prefix_numbers,
        words=template_words(body),
        columns=readings.columns(lowered),
        nans=readings.count_nans(lowered),
    )
    rank = _RANK.search(skeleton[:RANK_WITHIN].lower())
    if rank:
        layout.rank = skeleton.count("0", 0, rank.end()) - 1

    # The slow patterns are spared the lines in which they can find nothing.
    has_numbers = "0" in body
    if has_numbers:
        layout.counter = counter_in(body)
        layout.rates = readings.rates(lowered)
    if has_numbers or "nan" in lowered or "inf" in lowered:
        layout.readings = readings.named_values(lowered)
        layout.cells = readings.cells(lowered)
    return layout


@lru_cache(maxsize=4096)
def substance_of(body: str, *, complaint: bool) -> tuple[int, tuple[int, ...]]:
    """Return a hash of the words that matter, and the places of the numbers that do."""
    if is_curls_meter(body):
        received = 3
        sent = 5
        current_speed = body.count("0") - 1
        return 0, (received, sent, current_speed)

    if "0" in body:
        body = blank_incidental(body, complaint=complaint)
    places = tuple(place for place, mark in enumerate(_NUMBER_MARK.findall(body)) if mark != BLANKED)
    return zlib.crc32(without_decoration(body).encode()), places
