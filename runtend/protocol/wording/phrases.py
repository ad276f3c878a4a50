"""The phrases and the layout that status is told in, in a terminal, to an agent or on a page."""

from runtend.protocol.events import Need, Timestamp
from runtend.protocol.feedback import Rating
from runtend.protocol.mutes import Mute
from runtend.protocol.status import ClosedBy, Comparison, MessageStatus, SessionSummary, WatchSummary
from runtend.text.display import brief, duration, printable, size, time_of_day

LATE_AFTER_S = 2
NEEDS: dict[Need, str] = {"permission": "needs permission", "answer": "needs an answer", "failed": "turn failed"}
FALSE_CLAIM = "said that the tests pass, but their last run failed"  # It completes "the agent …".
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
    return brief(watch.name or watch.purpose or watch.command, 80) or "unnamed job"


def session_name(session: SessionSummary) -> str:
    """Return the session's task, which is what its person last asked for."""
    task = ""
    if session.activity:
        task = " ".join(printable(session.activity.request).split())
    return task or f"{brief(session.host, 40)} session"


def session_state(session: SessionSummary) -> str:
    if session.needs:
        return NEEDS[session.needs]
    return session.state.replace("_", " ")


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


def describe_comparison(run: Comparison | None) -> list[str]:
    if not run:
        return []
    lines = [f"{duration(run.duration_s)}, against {duration(run.usual_s)} in the last {run.runs} that succeeded"]
    if run.overdue:
        lines.append("it is overdue, so its end cannot be foretold")
    if run.peak_rss and run.usual_peak_rss:
        lines.append(f"peak memory: {size(run.peak_rss)}, against {size(run.usual_peak_rss)}")
    for name, value in run.metrics.items():
        if name in run.usual_metrics:
            lines.append(f"{printable(name)}: {value:.4g}, against {run.usual_metrics[name]:.4g} at the end")
    return lines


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


def fact_lines(facts: dict[str, str]) -> list[str]:
    return [fact_line(name, value) for name, value in facts.items() if value]


def fact_line(name: str, value: str) -> str:
    return f"{name:<12} {value}"


def section(title: str, lines: list[str]) -> list[str]:
    if lines:
        return ["", title, *(f"  {line}" for line in lines)]
    return []


def message_line(message: MessageStatus) -> str:
    if message.receipt == "observed":
        receipt = "observed, not sent"
    else:
        receipt = message.receipt
    return f"{message.id}  {time_of_day(message.at)}  {message.kind}, {receipt}: {printable(message.summary)}"
