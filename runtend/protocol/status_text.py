"""Status in words, for a person or an agent."""

from runtend.protocol.checks import Check
from runtend.protocol.events import NO_AGENT, Mode, Seconds, Timestamp
from runtend.protocol.feedback import Rating
from runtend.protocol.mutes import Mute
from runtend.protocol.sample_text import describe_sample
from runtend.protocol.status import (
    ClosedBy,
    Comparison,
    MessageStatus,
    SessionStatus,
    SessionSummary,
    SourceStatus,
    Supervision,
    WatchStatus,
    WatchSummary,
)
from runtend.text.display import UNTRUSTED, brief, duration, printable, quote, size, time_of_day

SHOWN_LINES = 8
LATE_AFTER_S = 2
INCIDENT_TITLES: dict[ClosedBy | None, str] = {
    None: "Open incident",
    "recovery": "Recovered incident",
    "rating": "Incident rated wrong",
    "lapse": "Incident lost from sight",
    "end": "Incident cut short by the end of the watch",
}


def place(session: SessionSummary) -> str:
    """Return the session's machine and folder, of which an adapter may leave out either."""
    if session.machine and session.cwd:
        return f"{session.machine}:{session.cwd}"
    return session.machine or session.cwd


def job_name(watch: WatchSummary) -> str:
    return brief(watch.name or watch.purpose or watch.command, 80) or watch.id


def session_name(session: SessionSummary) -> str:
    asked = ""
    if session.activity:
        asked = session.activity.request
    return brief(asked or session.project or session.cwd, 80) or session.id


def session_state(session: SessionSummary, now: Timestamp) -> str:
    if session.activity:
        return session.activity.condition(now)
    if session.supervised:
        return "idle"
    return "jobs only"


def muted(mutes: list[Mute]) -> str:
    if not mutes:
        return ""
    rules = {mute.rule or "" for mute in mutes}
    if "" in rules:
        return "muted"
    return f"{', '.join(sorted(rules))} muted"


def health_words(watch: WatchSummary) -> str:
    if watch.health == "ended":
        return printable(watch.health_detail)
    words = f"{watch.health.replace('_', ' ')}: {printable(watch.health_detail)}"
    if watch.mutes:
        words += f" ({muted(watch.mutes)})"
    return words


def ago(moment: Timestamp | None, now: Timestamp) -> str:
    if moment is None:
        return "never"
    return f"{duration(now - moment)} ago"


def next_check(watch: WatchSummary, now: Timestamp) -> str:
    if watch.next_check_at is None:
        return "-"
    wait_s = watch.next_check_at - now
    if wait_s > -LATE_AFTER_S:
        return f"in {duration(wait_s)}"
    return f"{duration(-wait_s)} late"


def describe_watch(watch: WatchStatus, now: Timestamp) -> str:
    lines = _facts(_identity(watch) | _condition(watch, now))
    lines += _section("Sources", [_source(source) for source in watch.sources])
    lines += _section("Beside earlier runs", describe_comparison(watch.baseline, now))
    if watch.sample:
        lines += _section("Processes", [UNTRUSTED, *quote(describe_sample(watch.sample, SHOWN_LINES), 300)])
    for incident in watch.incidents:
        title = f"{INCIDENT_TITLES[incident.closed_by]}, {incident.kind} since {time_of_day(incident.since)}"
        lines += _section(title, [printable(incident.summary), UNTRUSTED, *quote(incident.evidence, 200)])
    lines += _section("Messages", [_message(message) for message in watch.messages])
    if watch.tail:
        lines += _section("Latest output", [UNTRUSTED, *quote(watch.tail[-SHOWN_LINES:], 200)])
    if watch.checks:
        lines += _last_check(watch.checks[0], now)
    return "\n".join(lines)


def _identity(watch: WatchStatus) -> dict[str, str]:
    scheduled = watch.scheduler
    if watch.scheduled:
        scheduled += f" {watch.scheduled.state}"
    where = brief(watch.machine, 100)
    if watch.pid:
        where += f", pid {watch.pid}"
    mode: str = watch.mode
    if watch.mode == "observe":
        mode += " (reminders are recorded here, not sent)"
    return {
        "watch": watch.id,
        "purpose": brief(watch.purpose, 300),
        "command": brief(watch.command, 300),
        "job": watch.job or brief(scheduled, 160),
        "where": where,
        "session": watch.session,
        "mode": mode,
    }


def _condition(watch: WatchStatus, now: Timestamp) -> dict[str, str]:
    facts = {
        "health": health_words(watch),
        "started": ago(watch.started_at, now),
        "last output": ago(watch.last_output_at, now),
    }
    if watch.gaps:
        facts["gaps"] = f"{watch.gaps}, of at least {watch.skipped_bytes:,} bytes"
    facts["checks"] = f"{watch.checks_made} made, {watch.consecutive_failures} consecutive failures"
    if watch.judge_tokens:
        facts["judge"] = f"{watch.judge_tokens:,} tokens used"
    if watch.stoppable:
        facts["stoppable"] = "yes"
    facts["next check"] = next_check(watch, now)
    return facts


def _last_check(check: Check, now: Timestamp) -> list[str]:
    verdict = check.verdict
    scores = ", ".join(f"{action} {score:.2f}" for action, score in (verdict.scores or {}).items())
    if verdict.failure:
        outcome = f"failed: {verdict.failure}"
    else:
        outcome = f"{verdict.action}: {verdict.reason or scores}"
    lines = _section(f"Last verdict, by {verdict.by}, {ago(verdict.at, now)}", [printable(outcome.rstrip(": "))])
    lines += _section("Its evidence", [printable(line) for line in check.evidence.split("\n")])
    return lines


def describe_comparison(run: Comparison | None, now: Timestamp) -> list[str]:
    if not run:
        return []
    lines = [f"{duration(run.duration_s)}, against {duration(run.usual_s)} in the last {run.runs} that succeeded"]
    end = run.expected_end_at
    if end is not None:
        lines.append(f"expected end: {time_of_day(end)}, in {duration(end - now)}")
    if run.overdue:
        lines.append("it is overdue, so its end cannot be foretold")
    if run.peak_rss and run.usual_peak_rss:
        lines.append(f"peak memory: {size(run.peak_rss)}, against {size(run.usual_peak_rss)}")
    for name, value in run.metrics.items():
        if name in run.usual_metrics:
            lines.append(f"{printable(name)}: {value:.4g}, against {run.usual_metrics[name]:.4g} at the end")
    return lines


def describe_session(session: SessionStatus, now: Timestamp) -> str:
    facts = {
        "session": session.id,
        "host": brief(session.host, 100),
        "where": brief(place(session), 300),
        "mode": session.mode,
        "muted": muted(session.mutes),
        "parent": session.parent or "",
        "opened": ago(session.opened_at, now),
    }
    watches = [f"{watch.id}  {watch.job or '-'}  {job_name(watch)}  {health_words(watch)}" for watch in session.watches]

    lines = _facts(facts)
    lines += _section("Supervision", _supervision(session, now))
    lines += _section("Steers", [_steer(message, session.supervision) for message in session.messages])
    lines += _section("Children", [_child(child, now) for child in session.children])
    lines += _section("Watches", watches)
    lines += _section("Not seen yet", [_message(message) for message in session.pending])
    return "\n".join(lines)


def _supervision(session: SessionStatus, now: Timestamp) -> list[str]:
    state = session.supervision
    if not state:
        if session.host == NO_AGENT:
            return []
        return ["unavailable: the session's events are not sent (link.jobs_only)"]

    facts = {
        "state": f"{session_state(session, now)}, after {state.events:,} events",
        "streaks": f"{state.failure_streak} like failures running, {state.stalled_turns} turns on a stalled list",
        "steers left": str(state.steers_left),
        "cooldown": "none",
    }
    if state.tokens:
        facts["state"] += f" and {state.tokens:,} tokens"
    if state.cooldown_s:
        facts["cooldown"] = duration(state.cooldown_s)
    if state.lessons:
        facts["lessons"] = f"{state.lessons} stored"
    if state.held_back:
        facts["held back"] = state.held_back

    lines = _facts(facts)
    lines += [_fact("finding", printable(finding)) for finding in state.findings]
    lines += [_fact("unavailable", f"{name}: {printable(why)}") for name, why in state.unavailable.items()]
    return lines


def _child(child: SessionSummary, now: Timestamp) -> str:
    card = child.activity
    if card:
        state = f"{card.condition(now)}, {len(card.outcomes)} steers"
    else:
        state = "no events yet"
    return f"{child.id}  {brief(child.cwd, 120)}  {state}"


def _steer(message: MessageStatus, state: Supervision | None) -> str:
    line = _message(message)
    if not state:
        return line
    for steer in state.steers:
        if steer.id == message.id and steer.outcome:
            return f"{line}; the pattern {steer.outcome}"
    return line


def describe_rating(rating: Rating, now: Timestamp) -> str:
    if rating.by == "agent":
        by = "by the agent"
    else:
        by = "by you"
    return (
        f"{rating.message}  {rating.rating}, {by}, {ago(rating.at, now)}  {rating.cause}: {brief(rating.summary, 160)}"
    )


def describe_mute(mute: Mute, now: Timestamp) -> str:
    return f"{mute.rule or 'everything'} in {mute.id or 'all your sessions'}, for another {duration(mute.until - now)}"


def describe_new_watch(
    name: str, sources: list[str], status: WatchStatus | None, mode: Mode | None, first_check_s: Seconds, now: Timestamp
) -> str:
    """Describe a watch to the agent that asked for it. With no `status`, the monitor has not answered yet."""
    promises = {
        "act": "act. Trouble will come as a [runtend] message, even during a wait, so there is no need to poll.",
        "observe": "observe. NO reminder will come: findings are only recorded, so check watch_status yourself.",
        None: "not known yet. Unless watch_status shows act, no reminder will come.",
    }
    if status:
        mode = status.mode
        health = health_words(status)
        first_check = next_check(status, now)
    else:
        health = "unknown: the monitor has not answered yet"
        first_check = f"{duration(first_check_s)} after it answers"
    facts = {
        "watch": name,
        "sources": brief(", ".join(sources), 600) or "the process, and any logs that it writes",
        "mode": promises[mode],
        "health": health,
        "first check": first_check,
    }
    return "\n".join(_facts(facts))


def recap(session: SessionStatus) -> str:
    """List the open watches, for an agent that may have forgotten them. The text is empty if there are none."""
    watches = [watch for watch in session.watches if watch.health != "ended"]
    if not watches:
        return ""

    lines = ["these jobs are still watched; watch_status has more"]
    for watch in watches[:SHOWN_LINES]:
        line = f"  {watch.job or watch.id}  {job_name(watch)}"
        if watch.mode == "act":
            line += f"  {health_words(watch)}"
        lines.append(line)
    if len(watches) > SHOWN_LINES:
        lines.append(f"  and {len(watches) - SHOWN_LINES} more")
    return "\n".join(lines)


def _facts(facts: dict[str, str]) -> list[str]:
    return [_fact(name, value) for name, value in facts.items() if value]


def _fact(name: str, value: str) -> str:
    return f"{name:<12} {value}"


def _section(title: str, lines: list[str]) -> list[str]:
    if lines:
        return ["", title, *(f"  {line}" for line in lines)]
    return []


def _source(source: SourceStatus) -> str:
    line = f"{brief(source.name, 200)}: {source.condition}"
    if source.detail:
        line += f" ({brief(source.detail, 200)})"
    line += f", {source.lines:,} lines"
    if source.skipped_bytes:
        line += f", {source.skipped_bytes:,} bytes skipped"
    return line


def _message(message: MessageStatus) -> str:
    if message.receipt == "observed":
        receipt = "observed, not sent"
    else:
        receipt = message.receipt
    return f"{message.id}  {time_of_day(message.at)}  {message.kind}, {receipt}: {printable(message.summary)}"
