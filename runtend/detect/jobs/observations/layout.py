"""Where a line keeps its counters, readings and rates.

Programs print the same few lines with other numbers. So each is analysed once, as a skeleton in which every number
is `0`, and the answer says which of the line's numbers to look at. No pattern here backtracks far.
"""

import itertools
import zlib
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

from runtend.compat import possessive_re as re
from runtend.detect.jobs.observations.names import Role, role_of

NUMBER = re.compile(r"(\d(?:\d{0,2}(?:,\d{3})++(?![\d,.])|\d*+(?:\.\d++)?(?:[eE][-+]?\d{1,3}(?=s?\b))?))", re.ASCII)
MAX_READINGS = 12
MAX_COUNTERS = 4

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

# Numbers that change whether or not work is done: clocks, rates, addresses, gauges and the like.
_INCIDENTAL = re.compile(
    r"0(?<!\w0)(?:x[0a-f]++|(?::0)++|-0-0\w*+|\.0:0|\ ?[a-zA-Z]{0,8}/[a-z]{1,6}\b"
    r"|\ ?(?:[mµun]?s|secs?|seconds?|mins?|minutes?|[hm](?:0[ms])*|秒)\b)"
    r"|\b(?i:(?:attempt|retry|retries|try|tried|elapsed|eta|uptime|pid|port|fps|speed|heartbeat|beat|alive|ping|tick|seq"
    r"|ts|timestamp|usage(?: [a-z]+){1,3}"
    r"|(?:rss|mem|heap|v?ram|cpu|gpu|util|temp|power|thread|load)(?:ory|s|0|[ _](?:used|usage|avg))?)"
    r"\W{1,3}0(?:\ ?[kmg]i?b?\b)?(?:(?:\ ?/\ ?|\ of\ )0)?)"
)
# A complaint is the same one whatever it counts, and whichever request it is about.
_INCIDENTAL_IN_COMPLAINT = re.compile(
    rf"{_INCIDENTAL.pattern}|0 (?:retries|attempts|more|time)|0/0|(?i:total|time)\W{{1,3}}0|第 ?0 ?次"
    r"|(?<![^\W_])[0a-f-]{6,}+\b"
)
_BARS_AND_SPINNERS = [*range(0x2500, 0x25A0), *range(0x2800, 0x2900), *b" \t|/\\-<>=#*.?"]
_DECORATION = dict.fromkeys([*_BARS_AND_SPINNERS, ord("1")])

_RUNS = ("run", "trial", "fold", "seed", "experiment", "config")
_STEPS = "epoch|global_step|step|iteration|iter|batch|update|round|episode|generation|shard|chunk|frame|page|item"
_TALLIES = "processed|completed|done|indexed|imported|inserted|migrated|copied|converted|crawled|scanned|written|wrote"
_UNIT = r"(?:\ ?[kmgt]i?b?(?![a-z]))?"
_COUNTER = re.compile(
    rf"""(?<![\w./-])(?:
        (?P<name>{_STEPS}|{"|".join(_RUNS)})s?["']?[\ :=\#\[(]{{1,6}}["']?(?P<at>0)(?![\w:])
            (?:\]?(?:\ ?/\ ?|\ of\ )(?P<of>0))?
      | (?P<part>0{_UNIT})(?:/|\ /\ |\ of\ )(?P<whole>0{_UNIT})(?![\w/.-])
      | (?P<percent>0)%
    ) | 第\ ?(?P<ordinal>0)\ ?[轮步批]""",
    re.VERBOSE,
)
_MAY_COUNT = re.compile(rf"0(?:%|\ ?\w{{0,3}}\ ?/\ ?0|\ of\ |\ ?[轮步批])|(?:{_STEPS}|{'|'.join(_RUNS)})s?\W{{1,7}}0")
_TALLY = re.compile(rf"\b({_TALLIES})\W{{1,3}}(0)(?![\w:/.-])")
_PERCENT_OF_WORK = re.compile(r"%[|\[\]]|% [|\[#=━]|^\W{0,3}0%|progress|complete|done|load|进度")
# curl's meter has no percent sign: percent, total, percent, received, four more, three clocks and the current speed.
_METER = re.compile(r" *0 +\S+ +0 +\S+ +0(?: +\S+){3}(?: +(?:[0-]{1,2}:[0-]{1,2}:[0-]{1,2}|0d(?: 0h)?)){3} +\S+$")
_RATE = re.compile(
    r"0(?<![\w.]0) ?(?:([kmg])?[a-z]{0,8}+(?:/| per )(?:s|sec|second|min)\b|(m?s)/[a-z]{2,5}\b|[tqr]ps\b(?![:=]))"
    r"|(?:throughput|per[_ ]sec(?:ond)?|\b[tqr]ps|/s(?:ec)?\)?)[\"']?[:=] ?(0)(?!\w| ?[a-z]{1,8}/)"
)
_SCALE = {"k": 1e3, "m": 1e6, "g": 1e9, "t": 1e12}

_VALUE = r"[-+]?(?:\.?0|nan|inf(?:inity)?)"
_QUALIFIER = r"train(?:ing)?|val(?:id|idation|i)?|test|eval|dev|grad(?:ient)?|loss|lm|total|avg|average|mean|best"
_READING = re.compile(
    rf"(?<![\w/.@-])((?:(?:{_QUALIFIER}|packet|learning|time|(?:step|increment)(?= size)) )?"
    r"[^\W\d][\w/.@-]{0,40}+)[\"']?"
    rf"(?: {{0,20}}+[=:：|]| is| of)?"
    rf"[ \t]{{0,12}}+(?:tensor)?[\"'(\[]{{0,2}}({_VALUE})"
    r"(?:(?<=0)s\b|(?<=nan)0|(?![\w:/-]|\.0))"  # `dt: 0.01s`, and Julia's `NaN32`.
)
_CELL = re.compile(r"[^\s|│┃,]++")
_IS_VALUE = re.compile(_VALUE).fullmatch
_NAN = re.compile(r"(?<![\w/])nan(?![\w/=:-]| (?!nan|avg|average|mean)[a-z]{2})")


class Value(NamedTuple):
    """`lead` is a sign or a decimal point before the number. With no `place`, it is the whole: NaN or infinity."""

    place: int | None
    lead: str


class Amount(NamedTuple):
    place: int
    scale: float = 1


@dataclass(frozen=True, slots=True)
class CounterLayout:
    name: str
    places: tuple[Amount, ...]  # Outermost first, such as epoch and then batch.
    share: tuple[Amount, Amount | None] | None  # A part and its whole, or a percentage.
    named: bool
    counts_runs: bool
    wording: str  # The counter without the rest of its line, to be formatted with the line's numbers.
    tally: bool = False  # `processed 500` may be a running total, or the size of one batch.


@dataclass(frozen=True, slots=True)
class Layout:
    body: str  # The skeleton without timestamps and tags.
    prefix_numbers: int
    prefix_length: int  # Not counting its numbers.
    rank: int | None
    words: tuple[str, ...]  # With `*` for each that holds a number.
    counter: CounterLayout | None
    readings: tuple[tuple[str, Role, Value], ...]
    rates: tuple[Amount, ...]  # Of a second; with a negative scale, the time that one unit takes.
    cells: tuple[Value | None, ...]  # If it could be a row of a table.
    columns: tuple[str, ...]  # If it could head a table of metrics.
    nans: int


@lru_cache(maxsize=4096)
def layout_of(skeleton: str) -> Layout:
    """Places count the numbers of the body, except that of the rank, which counts those of the whole line."""
    if prefix := _PREFIX.match(skeleton):
        cut = prefix.end()
    else:
        cut = 0
    body = skeleton[cut:]
    prefix_numbers = skeleton.count("0", 0, cut)
    rank = _RANK.search(skeleton[:100].lower())
    lowered = body.lower()
    has_values = "0" in body or "nan" in lowered or "inf" in lowered
    return Layout(
        body=body,
        prefix_numbers=prefix_numbers,
        prefix_length=cut - prefix_numbers,
        rank=skeleton.count("0", 0, rank.end()) - 1 if rank else None,
        words=tuple("*" if "0" in word or "nan" in word.lower() else word[:24] for word in body.split(None, 16)[:16]),
        counter=(_counter(body) or _tally(lowered)) if "0" in body else None,
        readings=_readings(lowered) if has_values else (),
        rates=tuple(map(_rate, _RATE.finditer(lowered))) if "0" in body else (),
        cells=_cells(lowered) if has_values else (),
        columns=_columns(lowered) if "loss" in lowered or "acc" in lowered or " dt " in lowered else (),
        nans=len(_NAN.findall(lowered)) if "nan" in lowered else 0,
    )


@lru_cache(maxsize=4096)
def substance_of(body: str, *, complaint: bool) -> tuple[int, tuple[int, ...]]:
    """A hash of the words that matter, and the places of the numbers that do."""
    if ":" in body and _METER.match(body):
        return 0, (3, 5, body.count("0") - 1)
    if "0" in body:
        marked = _blanked(body, _INCIDENTAL_IN_COMPLAINT if complaint else _INCIDENTAL)
    else:
        marked = body
    places = tuple(place for place, mark in enumerate(re.findall("[01]", marked)) if mark == "0")
    return zlib.crc32(marked.translate(_DECORATION).encode()), places


def _blanked(body: str, pattern: re.Pattern[str]) -> str:
    """Each match gives way to a `1` for each of its numbers, so that the others keep their places."""
    return pattern.sub(lambda found: "1" * found[0].count("0"), body)


def _place(skeleton: str, position: int) -> int:
    return skeleton.count("0", 0, position) + skeleton.count("1", 0, position)


def _counter(body: str) -> CounterLayout | None:
    if ":" in body and _METER.match(body):
        return CounterLayout("meter", (Amount(0),), (Amount(0), None), named=False, counts_runs=False, wording="{0}%")
    if not _MAY_COUNT.search(body.lower()):
        return None
    text = _blanked(body, _INCIDENTAL).lower()
    of_work = bool(_PERCENT_OF_WORK.search(text))
    found = [match for match in _COUNTER.finditer(text) if of_work or not match["percent"]][:MAX_COUNTERS]
    if not found:
        return None

    def amount(match: re.Match[str], *groups: str) -> Amount | None:
        group = next((group for group in groups if match[group]), None)
        if group:
            return Amount(_place(text, match.start(group)), _SCALE.get(match[group].strip("0 ")[:1], 1))
        return None

    parts = [amount(match, "at", "part", "percent", "ordinal") or Amount(0) for match in found]
    wholes = [amount(match, "of", "whole") for match in found]
    shares = [
        (part, whole) for match, part, whole in zip(found, parts, wholes, strict=True) if whole or match["percent"]
    ]
    names = " ".join(match["name"] or "round" for match in found if match["name"] or match["ordinal"])
    # A bar is known by its caption, and a named counter by its names.
    name = f"{names or zlib.crc32(text[: found[0].start()].strip().encode())} {len(parts)}"
    name += " bytes" * (found[0]["whole"] or "").endswith("b")  # One caption may count both bytes and files.
    counts_runs = names in _RUNS and len(parts) == 1
    wording = " ".join(_wording(text, match) for match in found)
    return CounterLayout(name, tuple(parts), shares[-1] if shares else None, bool(names), counts_runs, wording)


def _wording(skeleton: str, found: re.Match[str]) -> str:
    places = itertools.count(_place(skeleton, found.start()))
    return re.sub("0", lambda _: f"{{{next(places)}}}", found[0])


def _tally(body: str) -> CounterLayout | None:
    if not (found := _TALLY.search(body)):
        return None
    count = Amount(body.count("0", 0, found.start(2)))
    wording = f"{found[1]} {{{count.place}}}"
    return CounterLayout(found[1], (count,), None, named=False, counts_runs=False, wording=wording, tally=True)


def _value(skeleton: str, start: int, text: str) -> Value:
    if text.endswith("0"):
        return Value(_place(skeleton, start), text[:-1])
    return Value(None, text)


def _readings(body: str) -> tuple[tuple[str, Role, Value], ...]:
    named = ((found, role_of(found[1])) for found in _READING.finditer(body))
    return tuple((found[1], role, _value(body, found.start(2), found[2])) for found, role in named if role)[
        :MAX_READINGS
    ]


def _rate(found: re.Match[str]) -> Amount:
    if found[2]:
        scale = {"s": -1, "ms": -1e-3}[found[2]]
    else:
        scale = _SCALE.get(found[1], 1)
    return Amount(_place(found.string, found.start(3 if found[3] else 0)), scale)


def _cells(body: str) -> tuple[Value | None, ...]:
    if body.lstrip(" \t|│┃-")[:1] not in "0ni":
        return ()
    return tuple(_value(body, cell.start(), cell[0]) if _IS_VALUE(cell[0]) else None for cell in _CELL.finditer(body))


def _columns(body: str) -> tuple[str, ...]:
    columns = _CELL.findall(re.sub(rf"\b({_QUALIFIER}) (?=\w)", r"\1_", body))
    laid_out = "  " in body.strip() or "\t" in body or "|" in body or "│" in body or " " not in body
    named = not any(map(_IS_VALUE, columns)) and any(map(role_of, columns))
    if laid_out and named and 2 <= len(columns) <= 20:
        return tuple(column[:40] for column in columns)
    return ()
