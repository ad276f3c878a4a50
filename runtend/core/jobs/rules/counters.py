"""Reads where a job is from a line: steps, fractions, percentages and rates."""

import re
import zlib
from dataclasses import dataclass

import re2

from runtend.core.jobs.rules.line import Line

_RUNS = ("run", "trial", "fold", "seed", "experiment", "config")
_STEPS = "epoch|global_step|step|iteration|iter|batch|update|round|episode|generation|shard|chunk|frame|page|item"
_NUMBER = r"\d[\d,]{0,14}+(?:\.\d{1,6}+)?"
_UNIT = r"(?:\ ?[kKMGT]i?B?(?![a-z]))?"
_COUNTER = re.compile(
    rf"""(?<![\w./-])(?:
        (?P<name>{_STEPS}|{"|".join(_RUNS)})s?["']?[\ :=\#\[(]{{1,6}}["']?(?P<at>{_NUMBER})
            (?![\w:]|\ ?m?s\b)(?:\]?(?:\ ?/\ ?|\ of\ )(?P<of>{_NUMBER}))?
      | (?P<part>{_NUMBER}{_UNIT})(?:/|\ /\ |\ of\ )(?P<whole>{_NUMBER}{_UNIT})(?![\w/.-])
      | (?P<percent>{_NUMBER})%
    ) | 第\ ?(?P<ordinal>\d{{1,9}})\ ?[轮步批]""",
    re.VERBOSE | re.IGNORECASE,
)
# This runs on every line, and an RE2 set is the quickest way to a yes or no.
_MAY_COUNT = re2.Set.SearchSet()
_MAY_COUNT.Add(rf"\d%|\d ?/ ?\d|\d of \d|第|(?:{_STEPS}|{'|'.join(_RUNS)})s?\W{{1,7}}\d")
_MAY_COUNT.Compile()
_PERCENT_OF_WORK = re.compile(r"%[|\[\]]|% [|\[#=━]|^\W{0,3}[\d.]+%|progress|complete|done|load|进度")
# curl's meter has no percent sign: percent, total, percent, received, four more, three clocks, current speed.
_METER = re.compile(r" *(\d{1,3}) +\S+ +\d{1,3} +(\S+) +\d{1,3} +(\S+)(?: +\S+){2}(?: +[\d:dh -]{7,9}){3} +(\S+)$")
_RATE = re.compile(r"(?<![\w.])(\d[\d.]{0,12}+) ?(?:([kKMG])?[a-zA-Z]{0,8}+/s(?:ec)?\b|(m?s)/[a-z]{2,5}\b)")
_SCALE = {"k": 1e3, "m": 1e6, "g": 1e9, "t": 1e12}


@dataclass(slots=True)
class Position:
    key: str
    values: list[float]  # Outermost first, such as epoch and then batch.
    done: float | None  # The share of the whole, where the line gives one.
    named: bool
    counts_runs: bool = False
    moving: bool | None = None  # Whether the line itself says that data flows.


def _amount(text: str) -> float:
    digits = text.rstrip("kKMGTmgtiIBb ")
    try:
        return float(digits.replace(",", "")) * _SCALE.get(text[len(digits) :].strip()[:1].lower(), 1)
    except ValueError:
        return 0


def position(line: Line) -> Position | None:
    body = line.body if len(line.body) < 400 else line.body[:200] + " " + line.body[-200:]
    lowered = body.lower()
    if body.count(":") >= 6 and (meter := _METER.match(body)):
        moved = _amount(meter[2]) + _amount(meter[3])
        return Position(f"{line.strand} meter", [moved], int(meter[1]) / 100, named=False, moving=meter[4] != "0")
    if not _MAY_COUNT.Match(lowered):
        return None
    values: list[float] = []
    names, done, start = [], None, 0
    for found in _COUNTER.finditer(body):
        if found["percent"] and not _PERCENT_OF_WORK.search(lowered):
            continue
        start = start if values else found.start()
        values.append(_amount(found["at"] or found["part"] or found["percent"] or found["ordinal"]))
        if whole := 100 if found["percent"] else _amount(found["of"] or found["whole"] or ""):
            done = values[-1] / whole
        if found["name"] or found["ordinal"]:
            names.append((found["name"] or "round").lower())
        if len(values) == 4:
            break
    if not values:
        return None
    # A bar is known by its caption, and a named counter by its names.
    caption = " ".join(names) or zlib.crc32(body[:start].strip().encode())
    key = f"{line.strand} {caption} {len(values)}"
    return Position(key, values, done, bool(names), counts_runs=len(values) == 1 and caption in _RUNS)


def printed_rate(line: Line) -> float | None:
    """Units a second, if the line states a speed."""
    if not (found := _RATE.search(line.body[-200:])) or not (number := _amount(found[1])):
        return None
    if found[3]:
        return (1000 if found[3] == "ms" else 1) / number
    return number * _SCALE.get((found[2] or "").lower(), 1)
