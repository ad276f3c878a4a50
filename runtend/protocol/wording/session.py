"""One session in detail, as text for a person or an agent."""

from runtend.protocol.events import NO_AGENT, Need, Timestamp
from runtend.protocol.status import MessageStatus, SessionStatus, SessionSummary, Supervision
from runtend.protocol.wording.phrases import (
    ago,
    fact_line,
    fact_lines,
    health_words,
    job_name,
    message_line,
    muted,
    place,
    section,
    session_name,
    session_state,
)
from runtend.text.display import brief, counted, duration, printable, time_of_day

RECAPPED_WATCHES = 8
ASKED_TITLES: dict[Need, str] = {"permission": "to allow", "answer": "question", "failed": "error"}


def describe_session(session: SessionStatus, now: Timestamp) -> str:
    facts = {
        "session": session.id,
        "project": brief(session.project, 100),
        "task": session_name(session),
        "state": _state(session),
        **_waits(session, now),
        "host": brief(session.host, 100),
        "where": brief(place(session), 300),
        "mode": session.mode,
        "muted": muted(session.mutes),
        "parent": session.parent or "",
        "opened": ago(session.opened_at, now),
    }
    watches = [f"{watch.id}  {watch.job or '-'}  {job_name(watch)}  {health_words(watch)}" for watch in session.watches]

    lines = fact_lines(facts)
    lines += section("Supervision", _supervision(session))
    lines += section("Messages", [_steer(message, session.supervision) for message in session.messages])
    lines += section("Children", [_child(child) for child in session.children])
    lines += section("Watches", watches)
    lines += section("Not seen yet", [message_line(message) for message in session.pending])
    return "\n".join(lines)


def _state(session: SessionSummary) -> str:
    if session.seen:
        return f"{session_state(session)} (marked as seen)"
    return session_state(session)


def _waits(session: SessionSummary, now: Timestamp) -> dict[str, str]:
    """Return the facts of what the session waits for, or is busy with."""
    facts = {}
    if session.needs and session.needs_since:
        facts["since"] = _when(session.needs_since, now)
        facts[ASKED_TITLES[session.needs]] = printable(session.asked)
    if session.state == "lost_contact" and session.contact_at:
        facts["last heard"] = f"{_when(session.contact_at, now)}; its link is gone, so what follows may be out of date"

    card = session.activity
    if card:
        facts["doing"] = printable(card.doing)
    if card and card.finished:
        facts["turn ended"] = f"{_when(card.finished.at, now)}, after {duration(card.finished.worked_s)} of work"
        facts["last words"] = printable(card.finished.reply)
    if card and card.false_claim:
        facts["false claim"] = printable(card.false_claim.claim)
        facts["last test run"] = printable(card.false_claim.run)
    return facts


def _when(moment: Timestamp, now: Timestamp) -> str:
    return f"{time_of_day(moment)}, {ago(moment, now)}"


def recap(session: SessionStatus) -> str:
    """List the open watches, for an agent that may have forgotten them. The text is empty if there are none."""
    watches = [watch for watch in session.watches if watch.health != "ended"]
    if not watches:
        return ""

    lines = ["these jobs are still watched; watch_status has more"]
    for watch in watches[:RECAPPED_WATCHES]:
        line = f"  {watch.job or watch.id}  {job_name(watch)}"
        if watch.mode == "act":
            line += f"  {health_words(watch)}"
        lines.append(line)
    if len(watches) > RECAPPED_WATCHES:
        lines.append(f"  and {len(watches) - RECAPPED_WATCHES} more")
    return "\n".join(lines)


def _supervision(session: SessionStatus) -> list[str]:
    state = session.supervision
    if not state:
        if session.host == NO_AGENT:
            return []
        return ["unavailable: the session's events are not sent (link.jobs_only)"]

    facts = {
        "state": f"{session_state(session)}, after {counted(state.events, 'event')}",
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

    lines = fact_lines(facts)
    lines += [fact_line("finding", printable(finding)) for finding in state.findings]
    lines += [fact_line("unavailable", f"{name}: {printable(why)}") for name, why in state.unavailable.items()]
    return lines


def _child(child: SessionSummary) -> str:
    card = child.activity
    if card:
        state = f"{session_state(child)}, {len(card.outcomes)} steers"
    else:
        state = "no events yet"
    return f"{child.id}  {brief(session_name(child), 60)}  {brief(child.cwd, 120)}  {state}"


def _steer(message: MessageStatus, state: Supervision | None) -> str:
    line = message_line(message)
    if not state:
        return line
    for steer in state.steers:
        if steer.id == message.id and steer.outcome:
            return f"{line}; the pattern {steer.outcome}"
    return line
