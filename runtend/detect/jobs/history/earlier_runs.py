"""A run beside the earlier ones of its job: what it adds to their baseline, and how it compares."""

import math

from runtend.detect.jobs.history.baselines import KEPT_KINDS, KEPT_METRICS, OUTLIVED_S, Baseline, Run
from runtend.detect.jobs.state import Watch
from runtend.detect.jobs.telling.outcome import spoiler
from runtend.protocol.events import Timestamp
from runtend.protocol.status import Comparison


def as_baseline(watch: Watch) -> Baseline | None:
    """Return what a run adds to its job's baseline. Only a command that has succeeded adds anything."""
    ended = watch.ended
    if not ended or ended.exit_code != 0 or ended.confirmed is False:
        return None
    if not watch.spec.command or watch.is_service or spoiler(watch):
        return None

    run = Run(
        watch=watch.spec.watch,
        session=watch.spec.session,
        at=ended.at,
        duration_s=watch.clock - watch.waited_until,
        longest_silence_s=max(watch.longest_silence_s, watch.quiet_s),
        peak_rss=watch.peak_rss,
        metrics=last_metrics(watch),
    )
    complaints = [shape for shape, at in watch.complaints.items() if watch.clock - at >= OUTLIVED_S]
    kinds = [shape for shape in watch.detection.novelty.shapes if shape not in watch.complaints]
    return Baseline([run], kinds[:KEPT_KINDS], complaints)


def compare(watch: Watch, now: Timestamp) -> Comparison | None:
    baseline = watch.baseline
    if not baseline:
        return None

    ran_s = watch.clock - watch.waited_until
    running = watch.alive and not watch.waiting
    usual_end_at = watch.link_time + baseline.usual_s - ran_s
    overdue = running and usual_end_at <= now
    expected_end_at = None
    if running and not overdue:
        expected_end_at = usual_end_at

    return Comparison(
        runs=len(baseline.runs),
        usual_s=baseline.usual_s,
        duration_s=ran_s,
        expected_end_at=expected_end_at,
        overdue=overdue,
        usual_silence_s=baseline.longest_silence_s,
        usual_peak_rss=max(run.peak_rss for run in baseline.runs),
        peak_rss=watch.peak_rss,
        usual_metrics=baseline.runs[-1].metrics,
        metrics=last_metrics(watch),
    )


def last_metrics(watch: Watch) -> dict[str, float]:
    """Return the latest finite reading of the job's first few metrics, with its losses first."""
    trends = sorted(watch.detection.trends.metrics.items(), key=lambda item: not item[1].is_loss)
    return {
        name: trend.latest for name, trend in trends[:KEPT_METRICS] if trend.readings and math.isfinite(trend.latest)
    }
