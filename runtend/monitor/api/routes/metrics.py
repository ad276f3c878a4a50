"""The monitor's figures, for Prometheus. They need no token, and say nothing of any user or job."""

from collections.abc import Iterator
from dataclasses import dataclass

from fastapi import APIRouter, Response
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest
from prometheus_client.metrics_core import CounterMetricFamily, GaugeMetricFamily, HistogramMetricFamily, Metric

from runtend.monitor.api.context import TheMonitor
from runtend.monitor.store import Store
from runtend.monitor.store.limits import LARGEST_BUCKET, SMALLEST_BUCKET
from runtend.protocol.feedback import RuleRecord
from runtend.protocol.status import Load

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


@router.get("/metrics", response_class=Response)
def metrics(monitor: TheMonitor) -> Response:
    return Response(generate_latest(_StoreCollector(monitor.store)), media_type=CONTENT_TYPE_LATEST)


@dataclass
class _StoreCollector:
    store: Store

    def collect(self) -> Iterator[Metric]:
        yield from _load_gauges(self.store.metrics.load())
        counts = self.store.metrics.counters()
        yield _messages(counts)
        yield _rule_records(self.store.ratings.records())
        for name, words in COUNTERS.items():
            yield CounterMetricFamily(f"runtend_{name}", words, counts.get(name, 0))
        for name, words in HISTOGRAMS.items():
            yield _histogram(name, words, counts)


def _load_gauges(load: Load) -> Iterator[Metric]:
    yield GaugeMetricFamily("runtend_check_overdue_seconds", "The oldest check not made", load.check_overdue_s)
    yield GaugeMetricFamily("runtend_unread_seconds", "The oldest events not digested", load.unread_for_s)
    yield GaugeMetricFamily("runtend_unread_streams", "Streams that wait for a digest", load.unread_streams)
    yield GaugeMetricFamily("runtend_live_watches", "Watches that have not ended", load.live_watches)

    depth = GaugeMetricFamily("runtend_queue_depth", "Tasks that no worker has taken", labels=["queue"])
    for queue, length in load.queued.items():
        depth.add_metric([queue], length)
    yield depth


def _messages(counts: dict[str, float]) -> Metric:
    messages = CounterMetricFamily("runtend_messages", "Messages made", labels=["kind"])
    for kind in ("reminder", "steer", "notice", "stop"):
        messages.add_metric([kind], counts.get(f"messages:{kind}", 0))
    return messages


def _rule_records(records: list[RuleRecord]) -> Metric:
    rules = GaugeMetricFamily("runtend_rule_messages", "Each rule's record", labels=["rule", "outcome"])
    for record in records:
        rules.add_metric([record.rule, "told"], record.told)
        rules.add_metric([record.rule, "useful"], record.useful)
        rules.add_metric([record.rule, "wrong"], record.wrong)
    return rules


def _histogram(name: str, words: str, counts: dict[str, float]) -> Metric:
    """Redis counts each time in one bucket, but a bucket of Prometheus's includes all those below it."""
    buckets = []
    total = 0.0
    for power in range(SMALLEST_BUCKET, LARGEST_BUCKET + 1):
        total += counts.get(f"{name}:{power}", 0)
        buckets.append((str(2.0**power), total))
    longer = counts.get(f"{name}:{LARGEST_BUCKET + 1}", 0)
    buckets.append(("+Inf", total + longer))
    return HistogramMetricFamily(f"runtend_{name}_seconds", words, buckets, counts.get(f"{name}:sum", 0))
