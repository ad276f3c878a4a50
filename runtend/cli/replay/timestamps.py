"""Tells the time of a saved log's lines from their timestamps."""

import re
from contextlib import suppress
from dataclasses import dataclass
from datetime import date

from runtend.protocol.events import Seconds

DAY_S = 86400
MAX_PREFIX = 48  # Further on, a date is part of what the line says.
MAX_BEHIND = 20  # After this many earlier timestamps in a row, the log's clock has been set back.

_MONTHS = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"]
_MONTH = rf"\b(?P<month>{'|'.join(_MONTHS)})[a-z]*"
_TIME = r"(?P<hour>[01]?\d|2[0-3]):(?P<minute>[0-5]\d):(?P<second>[0-6]\d(?:[.,]\d+)?)(?![<\d])(?: ?(?P<half>[ap])m\b)?"
_PREFIX = rf".{{0,{MAX_PREFIX}}}?(?<!\d)"
_LABELS = r"\W{0,3}(?:[a-z][\w.]{0,15}\W{1,4}){0,2}?"
_FORMS = [
    re.compile(form, re.ASCII | re.IGNORECASE)
    for form in (
        # 2026-01-02T03:04:05
        rf"{_PREFIX}(?P<year>\d{{4}})[-/.](?P<month>\d\d)[-/.](?P<day>\d\d)(?:[T_-]|,? ){_TIME}",
        # 2 Jan 2026 03:04:05, and 02/Jan/2026:03:04:05
        rf"{_PREFIX}(?P<day>\d\d?)[ /-]{_MONTH}[ /-](?P<year>\d{{4}})[ :]{_TIME}",
        # Jan  2 03:04:05, Jan-02 03:04:05 and Jan 2, 2026 3:04:05 AM
        rf"{_PREFIX}{_MONTH}\.?[ -]+(?P<day>\d\d?),? (?:(?P<year>\d{{4}}),? )?{_TIME}",
        # 03:04:05, also after a date whose order is not known, such as 02/01/26 or 0102
        rf"{_LABELS}(?:[\d/.-]{{4,10}}(?:,? |-))?(?=\d\d:|\d:\S+ [ap]m){_TIME}",
        # 1767323045.678, and {"ts": 1767323045
        r"""(?:\[?|.{0,48}?\b(?:ts|time|timestamp)["']?[:=] ?)(?P<unix>1[4-9]\d{8}(?:\.\d+)?)(?=[\s\]:}]|,\D|$)""",
    )
]
_OTHER_MOMENT = re.compile(r"(?i)\b(?:eta|remaining|until|expires?|deadline|next|built|compiled|modified|since)\b")
_DURATION = re.compile(r"(?i)elapsed|time|took|duration|total")
_MAY_HAVE_ONE = re.compile(r":\d\d:\d\d|\d{10}")


@dataclass
class _Series:
    """The timestamps of one form. Those of another may be from another time zone, or only a date in a banner."""

    moment: Seconds  # The latest, as written.
    now: Seconds  # What the log's clock said then.
    behind: int = 0

    def advance(self, moment: Seconds, dated: bool) -> None:
        step = moment - self.moment
        if not dated:  # Only the times of day can be compared. A big step back is midnight.
            step = (step + DAY_S / 4) % DAY_S - DAY_S / 4
        self.behind += 1
        if step >= 0 or self.behind >= MAX_BEHIND:
            self.moment, self.now, self.behind = moment, self.now + min(max(step, 0), DAY_S), 0


class LogClock:
    """The second at which each line was written. It never goes back, and a pause counts for a day at most.

    A line with no timestamp has the time of the one before. Until the first timestamp, a line takes a second.
    """

    def __init__(self) -> None:
        self._now: Seconds = -1
        self._series: dict[tuple[re.Pattern[str], bool], _Series] = {}

    @property
    def stamped(self) -> bool:
        return bool(self._series)

    def read(self, line: str) -> Seconds:
        if not self._series:
            self._now += 1
        if found := _timestamp(line):
            moment, dated = _moment(found.groupdict(""))
            series = self._series.setdefault((found.re, dated), _Series(moment, self._now))
            series.advance(moment, dated)
            self._now = max(self._now, series.now)
        return self._now


def _timestamp(line: str) -> re.Match[str] | None:
    if not _MAY_HAVE_ONE.search(line, 0, 2 * MAX_PREFIX):
        return None
    found = min(filter(None, (form.match(line) for form in _FORMS)), key=lambda found: found.end(), default=None)
    if not found or _OTHER_MOMENT.search(found[0]):
        return None
    is_bare_time = found.re.groupindex.keys().isdisjoint({"day", "unix"})
    if is_bare_time and _DURATION.search(found[0]):
        return None
    return found


def _moment(found: dict[str, str]) -> tuple[Seconds, bool]:
    """Its seconds, and whether they count from a known date or only from midnight."""
    if "unix" in found:
        return float(found["unix"]), True
    if found["half"]:
        hour = int(found["hour"]) % 12 + 12 * (found["half"] in "pP")
    else:
        hour = int(found["hour"])
    of_day = hour * 3600 + int(found["minute"]) * 60 + float(found["second"].replace(",", "."))
    with suppress(KeyError, ValueError):
        if found["month"].isdigit():
            month = int(found["month"])
        else:
            month = _MONTHS.index(found["month"].lower()) + 1
        return (date(int(found["year"]), month, int(found["day"])) - date(1970, 1, 1)).days * DAY_S + of_day, True
    return of_day, False
