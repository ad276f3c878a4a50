"""Follows each metric of each rank and file, and the steps that a trainer says it skipped."""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from runtend.core.jobs.findings import Finding, Situation, excerpt, strength
from runtend.core.jobs.rules.line import Line
from runtend.core.jobs.rules.losses import faults, follow_error, follow_loss, lasting
from runtend.core.jobs.rules.nan_rows import NanRows
from runtend.core.jobs.rules.progress import Move, Step
from runtend.core.jobs.rules.readings import Readings
from runtend.core.jobs.rules.roles import Role, role
from runtend.core.jobs.rules.series import Series, Streak

KEPT_SERIES = 96
RECOVERED_AFTER = 3
SKIPS = 25

_SKIP = re.compile(
    r"overflow.{0,60}skip|(?:\bnan|\binf|non-finite)\b.{0,60}skipping"
    r"|skip\w{0,4} (?:\w{1,12} ){0,2}(?:step|update|batch|iteration)\b.{0,60}(?:overflow|nan|inf)"
)


@dataclass
class Metrics:
    readings: Readings = field(default_factory=Readings)
    series: dict[str, Series] = field(default_factory=dict)
    skips: dict[str, Streak] = field(default_factory=dict)  # By strand; `level` counts the steps since the last.
    nan_rows: NanRows = field(default_factory=NanRows)
    went_back: list[str] = field(default_factory=list)  # Series whose counter restarted since their last reading.

    def read(self, line: Line, step: Step) -> None:
        values = self.readings.read(line)
        # A loss that can be read by its name speaks for the job, whatever else is NaN.
        if values and any(_speaks(name, value) for name, value in values):
            self.nan_rows.rows.clear()
        else:
            self.nan_rows.read(line, step)
        if step.move in (Move.RESTARTED, Move.WRAPPED):
            self.went_back = [key for key, series in self.series.items() if series.strand == line.strand]
        if values or self.skips or "kip" in line.body:
            self._count_skips(line, step)
        # A bar that has not begun shows a placeholder.
        if not values or (step.position and step.position.done == 0 and "|" in line.body):
            return
        text = excerpt(line.text)
        calibrating = any(role(name) is Role.SCALE and self._scale_falls(line, name, value) for name, value in values)
        for name, value in values:
            if series := self._series(line, name):
                series.note_time(line.now)
                if math.isfinite(value):
                    self._finite(series, value, text)
                elif not (calibrating and role(name) is Role.GRADIENT):
                    series.non_finite.extend(line.now, series.good_line, text)
                    series.non_finite_word, series.finite_in_a_row = "nan" if math.isnan(value) else "inf", 0

    def findings(self, job: Situation) -> Iterator[Finding]:
        # Some trainers print 0 for a loss that is NaN, and only the gradient norm tells.
        masked = any(role(s.name) is Role.LOSS and s.recent[-1:] == [0] for s in self.series.values())
        found = [finding for series in self.series.values() for finding in faults(series, job, masked)]
        found += self.nan_rows.findings()
        for streak in self.skips.values():
            if streak.count >= SKIPS:
                summary = f"the last {streak.count} steps were all skipped, so nothing is being learnt"
                found.append(
                    Finding("steps_skipped", strength(streak.count, SKIPS + 10), summary, streak.since, streak.lines)
                )
        # Of several ranks or files with the same fault, the first to fail is the one to look at.
        found.sort(key=lambda finding: (-finding.strength, finding.since))
        yield from {finding.kind: finding for finding in reversed(found)}.values()

    def trends(self, purpose: str) -> list[str]:
        """One line a metric: those that the purpose names first, then the loss."""
        words = [word[:3] for word in re.findall(r"\w{3,}", purpose.lower()[:500])]
        ranked = sorted(
            (series for series in self.series.values() if series.readings > 1 or series.non_finite.count),
            key=lambda s: (not any(word in s.name for word in words), role(s.name) is not Role.LOSS, -s.read_at),
        )
        return list({series.name: series.trend() for series in reversed(ranked)}.values())[::-1]

    def _series(self, line: Line, name: str) -> Series | None:
        key = f"{line.strand} {name}"
        if key not in self.series:
            if len(self.series) >= KEPT_SERIES:
                healthy = [key for key, series in self.series.items() if not series.non_finite.count]
                if not healthy or role(name) not in (Role.LOSS, Role.GRADIENT):
                    return None
                del self.series[
                    min(healthy, key=lambda key: (role(self.series[key].name) is Role.LOSS, self.series[key].read_at))
                ]
            self.series[key] = Series(name, line.source, line.strand)
        return self.series[key]

    def _scale_falls(self, line: Line, name: str, value: float) -> bool:
        before = self.series.get(f"{line.strand} {name}")
        return value > 1 and (before is None or not before.recent or value < before.recent[-1])

    def _finite(self, series: Series, value: float, text: str) -> None:
        # What has lasted is not over after one good reading.
        lasted = series.non_finite.count >= lasting(series)
        series.finite_in_a_row += 1
        if series.finite_in_a_row >= RECOVERED_AFTER or not lasted:
            series.non_finite.end()
        key = f"{series.strand} {series.name}"
        if key in self.went_back:
            self.went_back.remove(key)
            if series.recent and value > 1.5 * series.level:  # The next run of a sweep, and not just the next epoch.
                series.start_over()
        if role(series.name) is Role.LOSS:
            follow_loss(series, value, text)
        elif role(series.name) is Role.OTHER_LOSS or series.name.endswith(("mse", "mae")):
            follow_error(series, value, text)
        else:
            series.add(value)
            series.good_line = text if role(series.name) is not Role.OTHER else ""

    def _count_skips(self, line: Line, step: Step) -> None:
        if "kip" in line.body and _SKIP.search(line.body[:300].lower()):
            if line.strand in self.skips or len(self.skips) < 16:
                streak = self.skips.setdefault(line.strand, Streak())
                streak.extend(line.now, "", excerpt(line.text))
                streak.level = 0
        elif step.move is Move.ADVANCED:
            for strand, streak in list(self.skips.items()):
                streak.level += 1
                if streak.level > 2:
                    del self.skips[strand]


def _speaks(name: str, value: float) -> bool:
    kind = role(name)
    return kind is Role.LOSS or (kind is Role.OTHER_LOSS and math.isfinite(value))
