"""What an agent is told of a watch that it has just asked for. It promises only what will be done."""

from dataclasses import dataclass

from runtend.protocol.events import Goal, Mode, Seconds, Started, Timestamp
from runtend.protocol.status import WatchStatus
from runtend.protocol.wording.goal import goal_words
from runtend.protocol.wording.phrases import fact_lines, health_words, next_check
from runtend.text.display import brief, duration

_PROMISES: dict[Mode | None, str] = {
    "act": "act. Trouble will come as a [runtend] message, even during a wait.",
    "observe": "observe. NO reminder will come of trouble: it is only recorded, so check watch_status yourself.",
    None: "not known yet. Unless watch_status shows act, no reminder will come of trouble.",
}
_APPENDED_TO = (
    "is appended to, and what it already holds may be an earlier run's, which does NOT count. "
    "Look at its end once, in case the line has already come."
)
_USE_UNTIL = "To be woken by a line or an open port, call watch_job with until (a regex) or ready."


@dataclass(frozen=True)
class NewWatch:
    spec: Started
    sources: list[str]
    status: WatchStatus | None  # None if the monitor has not answered yet.
    mode: Mode | None  # As far as the link knows.
    first_check_s: Seconds
    replaced: Goal | None  # What the agent had been waiting for instead.
    unsure_logs: list[str]  # The job appends to these, and where it began is not known.
    is_subagents: bool


def describe_new_watch(watch: NewWatch, now: Timestamp) -> str:
    facts = {
        "watch": watch.spec.watch,
        "sources": brief(", ".join(watch.sources), 600) or "the process, and any logs that it writes",
    }
    if watch.spec.goal:
        facts["waiting for"] = goal_words(watch.spec.goal)
        facts["then"] = _how_the_wait_ends(watch)
    else:
        facts["purpose"] = f"{_whether_a_purpose_is_read(watch.status)} {_USE_UNTIL}"
    if watch.spec.goal and watch.spec.goal.until and watch.unsure_logs:
        facts["but"] = f"{brief(', '.join(watch.unsure_logs), 300)} {_APPENDED_TO}"
    if watch.replaced:
        facts["no longer for"] = goal_words(watch.replaced)

    status = watch.status
    if status:
        facts["mode"] = _promise(watch, status.mode)
        facts["health"] = health_words(status)
        facts["first check"] = next_check(status, now)
    else:
        facts["mode"] = _promise(watch, watch.mode)
        facts["health"] = "unknown: the monitor has not answered yet"
        facts["first check"] = f"{duration(watch.first_check_s)} after it answers"
    return "\n".join(fact_lines(facts))


def _promise(watch: NewWatch, mode: Mode | None) -> str:
    if watch.spec.goal and mode != "act":
        return f"{mode or 'not known yet'}. That message comes in any mode."
    return _PROMISES[mode]


def _how_the_wait_ends(watch: NewWatch) -> str:
    words = "one [runtend] message wakes you, also if the job ends or is in trouble first. There is no need to poll."
    if watch.is_subagents:
        words += f" A subagent that has ended its turn is not woken; to block, run `runtend wait {watch.spec.watch}`"
        words += " with --until or --ready."
    return words


def _whether_a_purpose_is_read(status: WatchStatus | None) -> str:
    if not status:
        return "it is NOT checked, unless a model is set up to read it."
    if not status.judged:
        return "it is NOT checked: no model reads it, so whatever it asks to be told of will not be told."
    return "a model reads it at each check, minutes apart, and tells only of trouble."
