"""Whether a check is worth a model call: when something is new, and otherwise at growing intervals."""

import re
import zlib
from collections.abc import Iterator
from enum import Enum

from runtend.detect.jobs.state import Watch
from runtend.protocol.checks import LOST_AFTER_S, Verdict
from runtend.protocol.events import Seconds, Timestamp
from runtend.protocol.hangs import main_wait
from runtend.protocol.judging import INTERVALS_S

CLOSEST_CALLS_S = 5  # A flickering suspicion must not become a call a second.
CALM_INTERVALS_S = (10, 60, 300, 1200, 1800)  # The least to wait, after each further `continue`.
CONDITION_WITHIN_S = 120
LOOK_AGAIN_S = 60  # At evidence that has not changed. A look costs no call.
NEARLY_DUE_S = 0.5  # A watch's clock moves in steps, so a shorter wait for it could repeat.
RESOLUTION_S = 0.001  # Of the times in the schedule.
STALLED_S = 30
TIMES_USUAL = 5
_CONDITION = re.compile(
    r"(?i)\b(?:if|when(?:ever)?|unless|once|should|must|tell|alert|notify|warn)\b|[<>]|如果|若|提醒"
)
_NUMBER = re.compile(r"\d*\.?\d+")


class Ask(Enum):
    RULES = "rules"
    JUDGE = "judge"


def fingerprint(watch: Watch) -> int:
    """Changes with the evidence, and not with the mere passing of time."""
    sources = [(name, s.condition, s.lines, s.pending) for name, s in watch.sources.items()]
    kinds = sorted(finding.kind for finding in watch.findings())
    return zlib.crc32(repr((sources, watch.skipped_bytes, kinds, watch.spec.purpose)).encode())


def signs(watch: Watch) -> Iterator[str]:
    """What stands now, other than lines, that would be news if it did not before."""
    yield from watch.suspected
    yield f"purpose {zlib.crc32(watch.spec.purpose.encode())}"
    progress = watch.progress
    trends = watch.detection.trends
    usual_s = max(progress.usual_gap, progress.longest_repeat_s / 2)
    if watch.clock - progress.new_at >= max(STALLED_S, TIMES_USUAL * usual_s) and not watch.is_service:
        if watch.current_sample:
            found = main_wait(watch.current_sample)
        else:
            found = None
        yield f"stalled {found[1].on if found else ''}"
    yield from (f"{name} turned" for name, trend in trends.metrics.items() if trend.has_turned)
    for limit in map(float, _NUMBER.findall(watch.spec.purpose)[:4]) if _CONDITION.search(watch.spec.purpose) else ():
        yield from (f"{name} {trend.latest > limit} {limit}" for name, trend in trends.named_by(watch.spec.purpose))


def whom_to_ask(watch: Watch, has_judge: bool, silent_s: Seconds, now: Timestamp) -> Ask | Seconds:
    """Or, as a number, the seconds for which to put the check off."""
    advice = watch.advice
    if not has_judge or watch.spec.ask_judge == "never" or silent_s > LOST_AFTER_S or watch.fault or watch.waiting:
        return Ask.RULES
    wait_s = _earliest_call(watch) - now
    if advice.answer and not advice.failure and not watch.asked:
        until_due_s = _until_due_s(watch, advice.answer, now)
        if until_due_s > NEARLY_DUE_S:
            wait_s = max(wait_s, until_due_s)
    if wait_s > RESOLUTION_S:
        return min(wait_s, INTERVALS_S[-1])
    return Ask.JUDGE


def _earliest_call(watch: Watch) -> Timestamp:
    """Neither news nor a person's request brings a call on before this."""
    advice = watch.advice
    if advice.failure:
        return advice.failure.at + advice.failure.next_check_s
    if advice.answer:
        return advice.answer.at + CLOSEST_CALLS_S
    return 0


def _until_due_s(watch: Watch, answer: Verdict, now: Timestamp) -> Seconds:
    wait_s = answer.at + _interval_s(watch, answer) - now
    if answer.fingerprint == fingerprint(watch):
        unchanged_s = answer.at + max(_calm_s(watch), INTERVALS_S[-1]) - now
        # An ordinary line pulls no check forward, so only another look can find that the evidence has changed.
        wait_s = min(unchanged_s, max(wait_s, LOOK_AGAIN_S))
    if (news_due := watch.detection.novelty.due) is not None:
        wait_s = min(wait_s, news_due - watch.clock)
    return wait_s


def _calm_s(watch: Watch) -> Seconds:
    return CALM_INTERVALS_S[min(max(watch.advice.answers - 1, 0), len(CALM_INTERVALS_S) - 1)]


def _interval_s(watch: Watch, answer: Verdict) -> Seconds:
    """How long an answer lasts while the evidence changes."""
    calm_s = _calm_s(watch)
    if answer.action in ("remind", "stop"):  # Only the judge can close what it has opened.
        if watch.advice.answers <= 5:
            return answer.next_check_s
        calm_s = min(calm_s, CONDITION_WITHIN_S)
    elif watch.suspected or _CONDITION.search(watch.spec.purpose):
        calm_s = min(calm_s / 6, CONDITION_WITHIN_S)
    return max(answer.next_check_s, calm_s)
