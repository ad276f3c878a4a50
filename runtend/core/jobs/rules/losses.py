"""When a loss or gradient norm has gone wrong, judged against its own history."""

from collections.abc import Iterator

from runtend.core.jobs.findings import Finding, Situation, Strength, strength
from runtend.core.jobs.rules.roles import Role, role
from runtend.core.jobs.rules.series import WINDOW, Series, Streak

LASTING = {"nan": 3, "inf": 5}  # An infinite loss now and then is normal in speech training.
LASTING_GRADIENT = 6
LASTING_GRADIENT_AT_START = 12  # Mixed precision overflows on purpose until it has found its scale.
ZEROS = 5
EXPLODED, RELAPSED = 5, 20
RUNAWAY, RUNAWAY_FACTOR = 20, 1.3


def follow_loss(series: Series, value: float, text: str) -> None:
    # A loss that fades to 0.000 has converged. One that drops there from a height has not.
    if value == 0 and (series.zero.count or (series.recent and min(series.recent) >= 0.05)):
        series.zero.extend(series.read_at, series.good_line, text)
    else:
        series.zero.end()
    series.add(value)
    if series.start is None or series.best is None:
        if len(series.recent) == WINDOW:
            # A loss that has already exploded by now must not become the mark to judge it by.
            start = max(series.recent)
            exploded = start > 1e4 * series.recent[0] > 0
            series.start, series.best = (series.recent[0],) * 2 if exploded else (start, series.level)
    elif _is_high(series, series.start, series.best):
        streak = series.high_streak
        if streak.count <= WINDOW:
            streak.level = series.level
        streak.extend(series.read_at, series.good_line, text)
        streak.lines[-1] = text
        return
    else:
        series.high_streak.end()
        series.best = min(series.best, series.level)
    if value:
        series.good_line = text


def follow_error(series: Series, value: float, text: str) -> None:
    """A held-out loss or one term of a loss may drift up by right, but not multiply at every reading."""
    if series.recent and value > RUNAWAY_FACTOR * series.recent[-1] > 0:
        series.high_streak.extend(series.read_at, series.good_line, text)
        series.high_streak.lines[-1] = text
    else:
        series.high_streak.end()
        series.good_line = text
    series.add(value)


def _is_high(series: Series, start: float, best: float) -> bool:
    """Whether all recent readings have given back half of what was gained, or exploded."""
    if series.low < 0 or start < 0.01:
        return False  # Not a loss that falls towards zero, as in much reinforcement learning.
    lowest = min(series.recent)
    return lowest > 100 * start or (best < 0.9 * start and lowest > max(2.5 * best, (start + best) / 2))


def faults(series: Series, job: Situation, masked: bool) -> Iterator[Finding]:
    def finding(kind: str, how_sure: Strength, summary: str, streak: Streak) -> Finding:
        rank = series.strand.rpartition("#")[2] if "#" in series.strand else ""
        where = f", first on rank {rank}" if rank.isdecimal() else ""
        return Finding(kind, how_sure, summary + where, streak.since, list(streak.lines), series.source)

    if series.non_finite.count and (how_sure := _non_finite(series, job, masked)):
        what = "gradient norm" if role(series.name) is Role.GRADIENT else series.name
        yield finding("nan_loss", how_sure, f"the {what} has turned {series.non_finite_word}", series.non_finite)
    if (zeros := series.zero.count) >= ZEROS:
        summary = f"the loss dropped to exactly zero, and has stayed there for {zeros} readings"
        yield finding("zero_loss", strength(zeros, 2 * ZEROS), summary, series.zero)
    high = series.high_streak
    if high.count >= RUNAWAY // 2 and role(series.name) is not Role.LOSS and series.recent[-1:] > [1000]:
        summary = f"the {series.name} has multiplied for {high.count} readings in a row, to {series.recent[-1]:.4g}"
        yield finding("divergence", strength(high.count, RUNAWAY), summary, high)
    if high.count >= EXPLODED and series.start and series.best is not None and series.recent:
        exploded = min(series.recent) > max(3 * series.start, 10 * series.best)
        # A spike that is on its way down, or a new run that is learning, needs nobody.
        if (exploded or high.count >= RELAPSED) and series.level >= 0.9 * high.level:
            beyond_doubt = min(series.recent) > 1e6 * series.start
            needed = EXPLODED if beyond_doubt else 2 * (EXPLODED if exploded else RELAPSED)
            summary = f"the loss has diverged: from a best of {series.best:.4g} to {series.level:.4g}"
            yield finding("divergence", strength(high.count, needed), summary, high)


def lasting(series: Series) -> int:
    """How many non-finite readings in a row are more than a hiccup."""
    if role(series.name) is not Role.GRADIENT:
        return LASTING.get(series.non_finite_word, 1)
    return LASTING_GRADIENT if series.readings > series.finite_in_a_row else LASTING_GRADIENT_AT_START


def _non_finite(series: Series, job: Situation, masked: bool) -> Strength | None:
    count, kind = series.non_finite.count, role(series.name)
    if kind is Role.GRADIENT:
        return Strength.CERTAIN if count >= (LASTING["nan"] if masked else lasting(series)) else None
    if kind is Role.OTHER_LOSS:  # One that was never a number is a term that this run does not use.
        return Strength.PERSISTENT if count >= lasting(series) and series.readings else None
    if kind is not Role.LOSS:
        return None
    # A NaN that the job has stopped on will not be followed by more.
    stopped_on_it = series.non_finite_word == "nan" and (
        not job.alive or job.quiet_s >= max(3 * series.usual_gap, 0.45)
    )
    return Strength.CERTAIN if count >= lasting(series) or stopped_on_it else None
