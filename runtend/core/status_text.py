"""Status in words, for a person or an agent."""

from runtend.core.events import Timestamp
from runtend.core.status import MessageStatus, SessionStatus, SourceStatus, WatchStatus, WatchSummary
from runtend.core.text import UNTRUSTED, brief, duration, printable, quote, time_of_day

SHOWN_LINES = 8


def job_name(watch: WatchSummary) -> str:
    return brief(watch.purpose or watch.command, 80) or "-"


def health_words(watch: WatchSummary) -> str:
    if watch.health == "ended":
        return printable(watch.health_detail)
    return f"{watch.health.replace('_', ' ')}: {printable(watch.health_detail)}"


def ago(moment: Timestamp | None, now: Timestamp) -> str:
    return "never" if moment is None else f"{duration(now - moment)} ago"


def next_check(watch: WatchSummary, now: Timestamp) -> str:
    if watch.next_check_at is None:
        return "-"
    wait_s = watch.next_check_at - now
    return f"in {duration(wait_s)}" if wait_s > -2 else f"{duration(-wait_s)} late"


def describe_watch(watch: WatchStatus, now: Timestamp) -> str:
    mode = watch.mode + (" (reminders are recorded here, not sent)" if watch.mode == "observe" else "")
    facts = {
        "watch": watch.id,
        "purpose": brief(watch.purpose, 300),
        "command": brief(watch.command, 300),
        "where": brief(watch.machine, 100) + (f", pid {watch.pid}" if watch.pid else ""),
        "session": watch.session,
        "mode": mode,
        "health": health_words(watch),
        "started": ago(watch.started_at, now),
        "last output": ago(watch.last_output_at, now),
        "skipped": f"{watch.skipped_bytes:,} bytes" if watch.skipped_bytes else "",
        "checks": f"{watch.checks_made} made, {watch.consecutive_failures} consecutive failures",
        "judge": f"{watch.judge_tokens:,} tokens used" if watch.judge_tokens else "",
        "stoppable": "yes" if watch.stoppable else "",
        "next check": next_check(watch, now),
    }
    lines = _facts(facts)
    lines += _section("Sources", [_source(source) for source in watch.sources])
    for incident in watch.incidents:
        state = "Open" if incident.open else "Recovered"
        title = f"{state} incident, {incident.kind} since {time_of_day(incident.since)}"
        lines += _section(title, [printable(incident.summary), UNTRUSTED, *quote(incident.evidence, 200)])
    lines += _section("Messages", [_message(message) for message in watch.messages])
    if watch.tail:
        lines += _section("Latest output", [UNTRUSTED, *quote(watch.tail[-SHOWN_LINES:], 200)])
    for check in watch.checks[:1]:
        verdict = check.verdict
        scores = ", ".join(f"{action} {score:.2f}" for action, score in (verdict.scores or {}).items())
        outcome = f"failed: {verdict.failure}" if verdict.failure else f"{verdict.action}: {verdict.reason or scores}"
        lines += _section(f"Last verdict, by {verdict.by}, {ago(verdict.at, now)}", [printable(outcome.rstrip(": "))])
        lines += _section("Its evidence", [printable(line) for line in check.evidence.split("\n")])
    return "\n".join(lines)


def describe_session(session: SessionStatus, now: Timestamp) -> str:
    facts = {
        "session": session.id,
        "host": brief(session.host, 100),
        "where": brief(f"{session.machine}:{session.cwd}", 300),
        "mode": session.mode,
        "opened": ago(session.opened_at, now),
    }
    watches = [f"{watch.id}  {job_name(watch)}  {health_words(watch)}" for watch in session.watches]
    pending = [_message(message) for message in session.pending]
    return "\n".join([*_facts(facts), *_section("Watches", watches), *_section("Not seen yet", pending)])


def _facts(facts: dict[str, str]) -> list[str]:
    return [f"{name:<12} {value}" for name, value in facts.items() if value]


def _section(title: str, lines: list[str]) -> list[str]:
    return ["", title, *(f"  {line}" for line in lines)] if lines else []


def _source(source: SourceStatus) -> str:
    detail = f" ({brief(source.detail, 200)})" if source.detail else ""
    skipped = f", {source.skipped_bytes:,} bytes skipped" if source.skipped_bytes else ""
    return f"{brief(source.name, 200)}: {source.condition}{detail}, {source.lines:,} lines{skipped}"


def _message(message: MessageStatus) -> str:
    receipt = "observed, not sent" if message.receipt == "observed" else message.receipt
    return f"{message.id}  {time_of_day(message.at)}  {message.kind}, {receipt}: {printable(message.summary)}"
