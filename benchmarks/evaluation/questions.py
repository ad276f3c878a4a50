"""When the judge would be asked about a labelled log, and how much it would be shown. It always says `continue`."""

import io
import zlib
from dataclasses import dataclass, field
from statistics import median

from benchmarks.evaluation.corpus import Case
from runtend.cli.replay.log import LogReplay
from runtend.detect.jobs.state import Watch
from runtend.link.reading.intake import Intake
from runtend.link.reading.lines import LineReader
from runtend.link.reading.packed import unpacked
from runtend.monitor.judges.host import Asking, HostJudge
from runtend.monitor.judges.job_check import check_job
from runtend.protocol.checks import Check
from runtend.protocol.events import Seconds, Started, Timestamp
from runtend.protocol.judging import JOB_QUESTION, HostAnswer, Reply, estimate_tokens, system_prompt
from runtend.protocol.settings import Settings
from runtend.text.secrets import Redactor

WITHIN_S, HOUR_S, STRETCHED_H = 60, 3600, 3
STRETCH_ONE_IN = 4  # Each takes as long as several other cases.
ONSET_LINES, RECOGNISABLE = 3, 60
SETTINGS = Settings()
CONTINUE = HostAnswer(id="q", reply=Reply(action="continue", next_check_s=10))  # The interval that costs most.


@dataclass
class Questions:
    in_time: bool | None = None  # Of a lost job.
    first_hour: int = 0  # Of a healthy one, at a line a second.
    stretched: tuple[int, float] | None = None  # The same lines over three hours: the first, and each later one.
    tokens: list[int] = field(default_factory=list)


class Evenly:
    """A clock for `LogReplay`."""

    def __init__(self, gap_s: Seconds) -> None:
        self._gap_s, self._lines = gap_s, -1

    def read(self, line: str) -> Seconds:
        self._lines += 1
        return self._lines * self._gap_s


def questions(case: Case) -> Questions:
    with case.file.open("rb") as file:
        data = unpacked(file).read()
    asked, onset_s = _asked(case, data)
    found = Questions(tokens=[estimate_tokens(system_prompt(JOB_QUESTION) + text) for _, text in asked])
    if case.faulty:
        lines = LineReader(Redactor()).feed(data[case.label["onset_byte"] :][:8000] + b"\n")
        onset = [squeezed for line in lines if (squeezed := _squeezed(line[:RECOGNISABLE]))][:ONSET_LINES]
        shown = [_squeezed(text) for at, text in asked if onset_s <= at <= onset_s + WITHIN_S]
        found.in_time = any(line in text for text in shown for line in onset) if onset else bool(shown)
    else:
        found.first_hour = sum(at < HOUR_S for at, _ in asked)
    if not case.faulty and zlib.crc32(case.name.encode()) % STRETCH_ONE_IN == 0:
        times = [at for at, _ in _asked(case, data, Evenly(STRETCHED_H * HOUR_S / max(len(data.splitlines()), 1)))[0]]
        found.stretched = sum(at < HOUR_S for at in times), sum(at >= HOUR_S for at in times) / (STRETCHED_H - 1)
    return found


def _asked(case: Case, data: bytes, clock: Evenly | None = None) -> tuple[list[tuple[Timestamp, str]], Timestamp]:
    """Each question with its time, and the time of the onset."""
    purpose, command = (Redactor().label(case.label.get(name) or "", 2000) for name in ("purpose", "command"))
    spec = Started(at=0, watch="w", session="s", purpose=purpose, command=command, judge_to="s")
    asked, judge = [], HostJudge("s", SETTINGS.judge)

    def check(watch: Watch, now: Timestamp) -> Check | Seconds:
        if not isinstance(result := check_job(watch, judge, None, 0, lambda: now), Asking):
            return result
        asked.append((now, result.question.evidence))
        return result.conclude(CONTINUE, now)

    list(LogReplay(spec, Intake("w", Redactor()), SETTINGS, check, case.file.name, clock).run(io.BytesIO(data)))
    return asked, len(data[: case.label.get("onset_byte") or 0].splitlines())


def _squeezed(text: str) -> str:
    return "".join(character for character in text if character.isalnum())


def describe(name: str, found: list[Questions]) -> str:
    lost, healthy = [q.in_time for q in found if q.in_time is not None], [q for q in found if q.in_time is None]
    tokens = sorted(count for q in found for count in q.tokens) or [0]
    words = f"{name}: asked in time about {sum(lost)} of {len(lost)} lost jobs"
    if healthy:
        words += f"; {len(healthy)} healthy ones cost a median of {median(q.first_hour for q in healthy):g} questions"
    if stretched := [q.stretched for q in healthy if q.stretched]:
        first, later = map(median, zip(*stretched, strict=True))
        words += (
            f", or {len(stretched)} of them over three hours {first:g} in the first and {later:g} in each later one"
        )
    return f"{words}; about {median(tokens):.0f} tokens each, at most {tokens[-1]}"
