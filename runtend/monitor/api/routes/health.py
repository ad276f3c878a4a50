"""For probes and Prometheus. These need no token, and say nothing of any user or job."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import accumulate

from fastapi import APIRouter, Response
from fastapi.responses import JSONResponse
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest
from prometheus_client.metrics_core import CounterMetricFamily, GaugeMetricFamily, HistogramMetricFamily, Metric

from runtend.monitor.api.context import TheMonitor
from runtend.monitor.store import Store
from runtend.monitor.store.limits import LARGEST_BUCKET, SMALLEST_BUCKET

router = APIRouter(tags=["operations"])

COUNTERS = {
    "events": "Events accepted from links",
    "checks": "Checks made",
    "judge_errors": "Checks for which the judge gave no answer",
    "judge_tokens": "Tokens that the judge used",
    "dropped_bytes": "Bytes of job output that were skipped, and shown as gaps",
    "dropped_events": "Session events that were dropped on the way",
    "refused_watches": "Watches refused for being over a user's limit",
    "escalations": "Escalations and all-clears sent",
    "escalation_errors": "Attempts to escalate that failed",
}
HISTOGRAMS = {
    "check_lateness": "From when a check was due to its start",
    "reminder_delay": "From a link reading the deciding line, by its own clock, to the reminder being queued",
}


@router.get("/livez")
def livez(monitor: TheMonitor) -> dict[str, str]:
    """200 while the API can use its Redis."""
    monitor.store.ping()
    return {"status": "ok"}


@router.get("/healthz", responses={503: {"description": "The workers are behind"}})
def healthz(monitor: TheMonitor) -> JSONResponse:
    """200 while events are being read and checks are being made."""
    monitor.store.metrics.try_a_write()
    load = monitor.store.metrics.load()
    problem = load.problem(monitor.settings().judge.timeout_s)
    if problem:
        answer = {"status": "behind", "detail": problem}
    else:
        answer = {"status": "ok"}
    return JSONResponse(answer | load.model_dump(), 503 if problem else 200)


@router.get("/metrics", response_class=Response)
def metrics(monitor: TheMonitor) -> Response:
    return Response(generate_latest(_Collector(monitor.store)), media_type=CONTENT_TYPE_LATEST)


@dataclass
class _Collector:
    store: Store

    def collect(self) -> Iterator[Metric]:
        load = self.store.metrics.load()
        counts = self.store.metrics.counters()
        yield GaugeMetricFamily("runtend_check_overdue_seconds", "The oldest check not made", load.check_overdue_s)
        yield GaugeMetricFamily("runtend_unread_seconds", "The oldest events not digested", load.unread_for_s)
        yield GaugeMetricFamily("runtend_unread_streams", "Streams that wait for a digest", load.unread_streams)
        yield GaugeMetricFamily("runtend_live_watches", "Watches that have not ended", load.live_watches)
        depth = GaugeMetricFamily("runtend_queue_depth", "Tasks that no worker has taken", labels=["queue"])
        for queue, length in load.queued.items():
            depth.add_metric([queue], length)
        yield depth
        messages = CounterMetricFamily("runtend_messages", "Messages made", labels=["kind"])
        for kind in ("reminder", "steer", "notice", "stop"):
            messages.add_metric([kind], counts.get(f"messages:{kind}", 0))
        yield messages
        rules = GaugeMetricFamily("runtend_rule_messages", "Each rule's record", labels=["rule", "outcome"])
        for record in self.store.ratings.records():
            for outcome in ("told", "useful", "wrong"):
                rules.add_metric([record.rule, outcome], getattr(record, outcome))
        yield rules
        for name, words in COUNTERS.items():
            yield CounterMetricFamily(f"runtend_{name}", words, counts.get(name, 0))
        powers = range(SMALLEST_BUCKET, LARGEST_BUCKET + 2)
        bounds = [*(str(2.0**power) for power in powers[:-1]), "+Inf"]
        for name, words in HISTOGRAMS.items():
            buckets = list(zip(bounds, accumulate(counts.get(f"{name}:{power}", 0) for power in powers), strict=True))
            yield HistogramMetricFamily(f"runtend_{name}_seconds", words, buckets, counts.get(f"{name}:sum", 0))
