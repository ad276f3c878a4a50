"""Tells the time of a saved log's lines from their timestamps."""

import re
from dataclasses import dataclass
from datetime import date

from runtend.protocol.events import Seconds

HOUR_S = 3600
DAY_S = 24 * HOUR_S
EPOCH = date(1970, 1, 1)
MAX_STEP_BACK_S = 6 * HOUR_S  # A time of day that goes back further than this has passed midnight.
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
# After these words, a time is not that of the line.
_OTHER_MOMENT = re.compile(r"(?i)\b(?:eta|remaining|until|expires?|deadline|next|built|compiled|modified|since)\b")
_DURATION = re.compile(r"(?i)elapsed|time|took|duration|total")
_MAY_HAVE_ONE = re.compile(r":\d\d:\d\d|\d{10}")


@dataclass(frozen=True)
class _Moment:
    seconds: Seconds
    is_dated: bool  # Without a date, the seconds count from midnight.


@dataclass
class _Series:
    """The timestamps of one form. Those of another may be from another time zone, or only a date in a banner."""

    latest: Seconds  # The latest timestamp, as it was written.
    now: Seconds  # What the log's clock said then.
    behind: int = 0  # How many timestamps in a row have been earlier than the latest.

    def advance(self, moment: _Moment) -> None:
        step = moment.seconds - self.latest
        if not moment.is_dated:
            step = (step + MAX_STEP_BACK_S) % DAY_S - MAX_STEP_BACK_S

        if step < 0:
            self.behind += 1
            if self.behind < MAX_BEHIND:
                return
            step = 0
        self.latest = moment.seconds
        self.now += min(step, DAY_S)
        self.behind = 0


class LogClock:
    """Tells the second at which each line was written. It never goes back, and a pause counts for a day at most.

    A line with no timestamp has the time of the one before. Until the first timestamp, a line takes a second.
    """

    def __init__(self) -> None:
        self._now: Seconds = -1
        self._series: dict[tuple[re.Pattern[str], bool], _Series] = {}

    @property
    def stamped(self) -> bool:
        """Whether any line has had a timestamp."""
        return bool(self._series)

    def read(self, line: str) -> Seconds:
        if not self._series:
            self._now += 1

        found = _find_timestamp(line)
        if found:
            moment = _moment(found.groupdict(""))
            series = self._series.setdefault((found.re, moment.is_dated), _Series(moment.seconds, self._now))
            series.advance(moment)
            self._now = max(self._now, series.now)
        return self._now


def _find_timestamp(line: str) -> re.Match[str] | None:
    """Return the line's first timestamp, unless that names a duration or some other moment."""
    if not _MAY_HAVE_ONE.search(line, 0, 2 * MAX_PREFIX):
        return None
    attempts = [form.match(line) for form in _FORMS]
    matches = [match for match in attempts if match]
    if not matches:
        return None

    first = min(matches, key=lambda match: match.end())
    if _OTHER_MOMENT.search(first[0]):
        return None
    is_bare_time = "day" not in first.re.groupindex and "unix" not in first.re.groupindex
    if is_bare_time and _DURATION.search(first[0]):
        return None
    return first


def _moment(fields: dict[str, str]) -> _Moment:
    if "unix" in fields:
        return _Moment(float(fields["unix"]), is_dated=True)

    since_midnight = _time_of_day(fields)
    day = _date(fields)
    if day is None:
        return _Moment(since_midnight, is_dated=False)
    return _Moment((day - EPOCH).days * DAY_S + since_midnight, is_dated=True)


def _time_of_day(fields: dict[str, str]) -> Seconds:
    hour = int(fields["hour"])
    half = fields["half"].lower()
    if half == "a":
        hour = hour % 12
    elif half == "p":
        hour = hour % 12 + 12
    return hour * HOUR_S + int(fields["minute"]) * 60 + float(fields["second"].replace(",", "."))


def _date(fields: dict[str, str]) -> date | None:
    """Return the date, if the timestamp has a whole and valid one."""
    if not fields.get("year"):
        return None

    if fields["month"].isdigit():
        month = int(fields["month"])
    else:
        month = _MONTHS.index(fields["month"].lower()) + 1
    try:
        return date(int(fields["year"]), month, int(fields["day"]))
    except ValueError:
        return None
