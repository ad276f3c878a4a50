"""What may leave the machine of output that was kept out of view: its counters, its metrics and what looks wrong.

Any other line gives way to a stand-in. That tells the rules only what they need so as not to raise a false alarm:
that there was a line, whether it was new, whether it was indented, and whether it said that an error was handled.
"""

import hashlib
import re
from dataclasses import dataclass, field

from runtend.core.jobs.observations.line import Line, LineParser
from runtend.core.jobs.observations.signatures import GRAVE, Signature, Table
from runtend.core.jobs.observations.stand_ins import stand_in
from runtend.core.jobs.rules.failure import TRACE
from runtend.core.jobs.rules.nan_rows import nan_rows_needed

TRACE_LINES = 200  # After a failure, these many lines may be its stack.
LONGEST_EXCERPT = 60

_FRAME = re.compile(r'\s*File "[^"]+", line \d+(?:, in \S+)?$|\s+at \S.*[(:]\S+:\d+\)?$')
_RECORD = re.compile(r"""^\s*(?:[{<"']|\(.*,|\[["'{]|INSERT )|(?:[,;|]\S.*?){2}|\S\t.*\t| \| .* \| """)
_ADDRESS = re.compile(r"@[^\W\d]")


@dataclass
class Withholder:
    """For the lines of one source, in order."""

    salt: bytes  # So that nobody can guess a line from the number in its stand-in.
    _parser: LineParser = field(default_factory=LineParser)
    _trace_lines_left: int = 0
    _last_measures: str = ""

    def line(self, text: str, table: Table) -> str:
        line = self._parser.parse("", text, 0, table)
        self._trace_lines_left -= 1
        if self._trace_lines_left > 0 and _FRAME.match(line.body):
            return text
        alarms = _alarms(line)
        if any(_is_a_message(line, alarm, table) for alarm in alarms):
            self._trace_lines_left = TRACE_LINES
            return text

        measures = self._measures(line)
        repeats = measures == self._last_measures
        self._last_measures = measures
        excuses = [each for each in (line.matches.recovery, line.matches.test) if each]
        if measures and not (alarms or excuses or repeats):
            return measures
        return self._stand_in(line, measures, excuses, table)

    def unfinished(self, text: str, table: Table) -> str:
        """A line that has no end yet, and will come again."""
        if not text:
            return text
        return Withholder(self.salt).line(text, table)

    def _stand_in(self, line: Line, measures: str, excuses: list[Signature], table: Table) -> str:
        words = [measures]
        signatures = excuses
        if not _RECORD.search(line.body):  # A row of data that holds an error's words is no error.
            alarms = _alarms(line)
            words += [table.find(alarm.name, line.body)[1][:LONGEST_EXCERPT] for alarm in alarms]
            signatures = [*alarms, *excuses]
        words.append(stand_in(self._scrambled(line.substance()), [each.name for each in signatures]))
        indent = "  " if TRACE.match(line.body) else ""
        return indent + " ".join(filter(None, words))

    def _measures(self, line: Line) -> str:
        words = []
        if (position := line.position) and (position.done or 0) <= 1:
            if not position.layout.named and not position.layout.tally:  # A bar is known by its caption.
                words.append(f"progress {self._letters(position.layout.name)}")
            words.append(position.layout.wording.format(*line.numbers))
        words += [f"{each.name}={each.printed}" for each in line.readings if not _ADDRESS.search(each.name)]
        if nan_rows_needed(line) and not line.readings:
            words += ["nan"] * max(line.layout.nans, 2)
        if not words:
            return ""
        words += [f"{rate:g}/s" for rate in line.rates]
        if position and "|" in line.body:
            words.append("|")  # The rules know that a bar shows a placeholder until it has begun.
        if rank := line.writer.partition("#")[2]:
            words.insert(0, f"[rank{rank}]")
        return " ".join(words)

    def _scrambled(self, value: object) -> int:
        return int.from_bytes(hashlib.blake2s(str(value).encode(), key=self.salt, digest_size=3).digest(), "big")

    def _letters(self, value: object) -> str:
        return str(self._scrambled(value))[-3:].translate(str.maketrans("0123456789", "BCDFGJKLQX"))


def _alarms(line: Line) -> list[Signature]:
    matches = line.matches
    return [each for each in (matches.failure, matches.prompt, matches.wait, matches.retry) if each]


def _is_a_message(line: Line, alarm: Signature, table: Table) -> bool:
    """Whether the line is about the trouble, and does not merely hold some of its words."""
    is_grave = alarm.weight in GRAVE
    start, _ = table.find(alarm.name, line.body)
    if _RECORD.search(line.body):
        return is_grave and start == 0
    return is_grave or start == 0
