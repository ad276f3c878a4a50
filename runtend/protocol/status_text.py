"""Status in words, for a person or an agent."""

from runtend.protocol.events import Mode, Seconds, Timestamp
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
INCIDENT_TITLES: dict[ClosedBy | None, str] = {
    None: "Open incident",
    "recovery": "Recovered incident",
    "rating": "Incident rated wrong",
    "lapse": "Incident lost from sight",
    "end": "Incident cut short by the end of the watch",
}


def place(session: SessionSummary) -> str:
    """An adapter may leave out either part."""
    return ":".join(filter(None, (session.machine, session.cwd)))


def job_name(watch: WatchSummary) -> str:
    return brief(watch.name or watch.purpose or watch.command, 80) or watch.id


def session_name(session: SessionSummary) -> str:
    if session.activity:
        asked = session.activity.request
    else:
        asked = ""
    return brief(asked or session.project or session.cwd, 80) or session.id


def session_state(session: SessionSummary, now: Timestamp) -> str:
    if session.activity:
        return session.activity.condition(now)
    if session.supervised:
        return "idle"
    return "jobs only"


def muted(mutes: list[Mute]) -> str:
    rules = {mute.rule or "" for mute in mutes}
    if "" in rules:
        return "muted"
    return f"{', '.join(sorted(rules))} muted" * bool(rules)


def health_words(watch: WatchSummary) -> str:
    if watch.health == "ended":
        return printable(watch.health_detail)
    if watch.mutes:
        note = f" ({muted(watch.mutes)})"
    else:
        note = ""
    return f"{watch.health.replace('_', ' ')}: {printable(watch.health_detail)}{note}"


def ago(moment: Timestamp | None, now: Timestamp) -> str:
    if moment is None:
        return "never"
    return f"{duration(now - moment)} ago"


def next_check(watch: WatchSummary, now: Timestamp) -> str:
    if watch.next_check_at is None:
        return "-"
    wait_s = watch.next_check_at - now
    if wait_s > -2:
        return f"in {duration(wait_s)}"
    return f"{duration(-wait_s)} late"


def describe_watch(watch: WatchStatus, now: Timestamp) -> str:
    mode = watch.mode + (" (reminders are recorded here, not sent)" if watch.mode == "observe" else "")
    facts = {
        "watch": watch.id,
        "purpose": brief(watch.purpose, 300),
        "command": brief(watch.command, 300),
        "job": watch.job or brief(f"{watch.scheduler} {watch.scheduled.state if watch.scheduled else ''}", 160),
        "where": brief(watch.machine, 100) + (f", pid {watch.pid}" if watch.pid else ""),
        "session": watch.session,
        "mode": mode,
        "health": health_words(watch),
        "started": ago(watch.started_at, now),
        "last output": ago(watch.last_output_at, now),
        "gaps": f"{watch.gaps}, of at least {watch.skipped_bytes:,} bytes" if watch.gaps else "",
        "checks": f"{watch.checks_made} made, {watch.consecutive_failures} consecutive failures",
        "judge": f"{watch.judge_tokens:,} tokens used" if watch.judge_tokens else "",
        "stoppable": "yes" if watch.stoppable else "",
        "next check": next_check(watch, now),
    }
    lines = _facts(facts)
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
    for check in watch.checks[:1]:
        verdict = check.verdict
        scores = ", ".join(f"{action} {score:.2f}" for action, score in (verdict.scores or {}).items())
        if verdict.failure:
            outcome = f"failed: {verdict.failure}"
        else:
            outcome = f"{verdict.action}: {verdict.reason or scores}"
        lines += _section(f"Last verdict, by {verdict.by}, {ago(verdict.at, now)}", [printable(outcome.rstrip(": "))])
        lines += _section("Its evidence", [printable(line) for line in check.evidence.split("\n")])
    return "\n".join(lines)


def describe_comparison(run: Comparison | None, now: Timestamp) -> list[str]:
    if not run:
        return []
    lines = [f"{duration(run.duration_s)}, against {duration(run.usual_s)} in the last {run.runs} that succeeded"]
    if (end := run.expected_end_at) is not None:
        lines.append(f"expected end: {time_of_day(end)}, in {duration(end - now)}")
    if run.overdue:
        lines.append("it is overdue, so its end cannot be foretold")
    if run.peak_rss and run.usual_peak_rss:
        lines.append(f"peak memory: {size(run.peak_rss)}, against {size(run.usual_peak_rss)}")
    shared = [name for name in run.metrics if name in run.usual_metrics]
    return lines + [
        f"{printable(n)}: {run.metrics[n]:.4g}, against {run.usual_metrics[n]:.4g} at the end" for n in shared
    ]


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
    watches = [f"{w.id}  {w.job or '-'}  {job_name(w)}  {health_words(w)}" for w in session.watches]
    pending = [_message(message) for message in session.pending]
    lines = [*_facts(facts), *_section("Supervision", _supervision(session, now))]
    lines += _section("Steers", [_steer(message, session.supervision) for message in session.messages])
    lines += _section("Children", [_child(child, now) for child in session.children])
    return "\n".join([*lines, *_section("Watches", watches), *_section("Not seen yet", pending)])


def _supervision(session: SessionStatus, now: Timestamp) -> list[str]:
    if not (state := session.supervision):
        return ["unavailable: the session's events are not sent (link.jobs_only)"] * (session.host != "terminal")
    condition = session_state(session, now)
    facts = {
        "state": f"{condition}, after {state.events:,} events" + f" and {state.tokens:,} tokens" * bool(state.tokens),
        "streaks": f"{state.failure_streak} like failures running, {state.stalled_turns} turns on a stalled list",
        "steers left": str(state.steers_left),
        "cooldown": duration(state.cooldown_s) if state.cooldown_s else "none",
        "lessons": f"{state.lessons} stored" if state.lessons else "",
        "held back": state.held_back or "",
    }
    unavailable = [f"{'unavailable':<12} {name}: {printable(why)}" for name, why in state.unavailable.items()]
    return [*_facts(facts), *(f"{'finding':<12} {printable(finding)}" for finding in state.findings), *unavailable]


def _child(child: SessionSummary, now: Timestamp) -> str:
    card = child.activity
    if card:
        state = f"{card.condition(now)}, {len(card.outcomes)} steers"
    else:
        state = "no events yet"
    return f"{child.id}  {brief(child.cwd, 120)}  {state}"


def _steer(message: MessageStatus, state: Supervision | None) -> str:
    outcome = next((steer.outcome for steer in (state.steers if state else ()) if steer.id == message.id), None)
    return _message(message) + (f"; the pattern {outcome}" if outcome else "")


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
    """Without a `status`, the monitor has not answered yet, and only the link's own settings are known."""
    promises = {
        "act": "act. Trouble will come as a [runtend] message, even during a wait, so there is no need to poll.",
        "observe": "observe. NO reminder will come: findings are only recorded, so check watch_status yourself.",
        None: "not known yet. Unless watch_status shows act, no reminder will come.",
    }
    facts = {
        "watch": name,
        "sources": brief(", ".join(sources), 600) or "the process, and any logs that it writes",
        "mode": promises[status.mode if status else mode],
        "health": health_words(status) if status else "unknown: the monitor has not answered yet",
        "first check": next_check(status, now) if status else f"{duration(first_check_s)} after it answers",
    }
    return "\n".join(_facts(facts))


def recap(session: SessionStatus) -> str:
    """The open watches, for an agent that may have forgotten them. Empty if there are none."""
    lines = [
        f"  {watch.job or watch.id}  {job_name(watch)}" + (f"  {health_words(watch)}" if watch.mode == "act" else "")
        for watch in session.watches
        if watch.health != "ended"
    ]
    more = [f"  and {len(lines) - SHOWN_LINES} more"] * (len(lines) > SHOWN_LINES)
    return "\n".join(["these jobs are still watched; watch_status has more", *lines[:SHOWN_LINES], *more]) * bool(lines)


def _facts(facts: dict[str, str]) -> list[str]:
    return [f"{name:<12} {value}" for name, value in facts.items() if value]


def _section(title: str, lines: list[str]) -> list[str]:
    if lines:
        return ["", title, *(f"  {line}" for line in lines)]
    return []


def _source(source: SourceStatus) -> str:
    if source.detail:
        detail = f" ({brief(source.detail, 200)})"
    else:
        detail = ""
    if source.skipped_bytes:
        skipped = f", {source.skipped_bytes:,} bytes skipped"
    else:
        skipped = ""
    return f"{brief(source.name, 200)}: {source.condition}{detail}, {source.lines:,} lines{skipped}"


def _message(message: MessageStatus) -> str:
    if message.receipt == "observed":
        receipt = "observed, not sent"
    else:
        receipt = message.receipt
    return f"{message.id}  {time_of_day(message.at)}  {message.kind}, {receipt}: {printable(message.summary)}"
