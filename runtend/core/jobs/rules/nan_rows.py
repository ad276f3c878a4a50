"""Lines of progress that keep showing NaN, in layouts from which no loss can be read by its name."""

import re
import zlib
from collections.abc import Iterator
from dataclasses import dataclass, field

from runtend.core.jobs.findings import Finding, excerpt, strength
from runtend.core.jobs.rules.line import Line
from runtend.core.jobs.rules.progress import Step
from runtend.core.jobs.rules.series import Streak

KEPT_ROWS = 8
# Rows in a run that make it lasting. A printed data frame also has bare numbered rows, but at most 60.
NAMED, COUNTED, BARE = 6, 8, 64

_NAN = re.compile(r"(?<![\w/])nan(?![\w/=:-]| (?!nan|avg|average|mean)[a-z]{2})")
_MINIMISED = re.compile(
    r"(?:loss|cost|objective|mse|nll|residual|energy)[^=:,|]{0,30}+[=:] {0,12}+-?nan\b"
    r"|(?:loss|cost)\w{0,12}+ {1,12}+-?nan\b|\bnan (?:avg|average|mean) loss"
)
# These are NaN by right when a class or a fold has no examples.
_SCORE = re.compile(r"acc|score|iou|dice|precision|recall|auc|f1|\bm?ap\b|class|rew")
_NUMBERED = re.compile(r"\W{0,12}+\d")
_NUMBERS_AND_BARS = b"0123456789.,:+-?<>=#* \t\xe2" + b"ean" + bytes(range(0x80, 0xA0))


@dataclass
class NanRows:
    rows: dict[int, Streak] = field(default_factory=dict)  # By layout; `level` is the count at which it has lasted.

    def read(self, line: Line, step: Step) -> None:
        body = line.body[:400].lower()
        nans = len(_NAN.findall(body)) if "nan" in body else 0
        if not nans and not self.rows:
            return
        # The same whether a value is 1.5, 2e-05 or nan.
        layout = zlib.crc32(body.encode().translate(None, _NUMBERS_AND_BARS)[:24])
        if lasting := nans and _lasting(body, nans, step):
            streak = self.rows.pop(layout, Streak(level=lasting))
            self.rows[layout] = streak  # The most recent is last.
            if step.news:  # A bar that is redrawn has not read anything again.
                streak.extend(line.now, "", excerpt(line.text))
            if len(self.rows) > KEPT_ROWS:
                del self.rows[next(iter(self.rows))]
        else:
            self.rows.pop(layout, None)

    def findings(self) -> Iterator[Finding]:
        for streak in self.rows.values():
            if 2 * streak.count >= streak.level:
                summary = f"the job's numbers have been NaN for {streak.count} lines of progress in a row"
                yield Finding("nan_loss", strength(streak.count, streak.level), summary, streak.since, streak.lines)


def _lasting(body: str, nans: int, step: Step) -> int:
    if _MINIMISED.search(body):
        return NAMED
    if nans < 2 or _SCORE.search(body):
        return 0
    return COUNTED if step.position else BARE if _NUMBERED.match(body) else 0
