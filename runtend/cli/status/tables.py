"""Lists of watches and sessions, as tables for a terminal."""

import typer

from runtend.protocol.events import NO_AGENT, Timestamp
from runtend.protocol.feedback import RuleRecord
from runtend.protocol.status import JudgeStatus, Overview, SessionPage, SessionSummary, WatchPage, WatchSummary
from runtend.protocol.wording import phrases as words
from runtend.text.display import brief

HEALTH_COLOURS = {"ok": "green", "trouble": "red", "ended": None}  # Any other is yellow.


def describe_overview(overview: Overview) -> str:
    now = overview.now
    # A terminal is a session for one job only, and that job has its row.
    agents = [session for session in overview.sessions if session.host != NO_AGENT]

    parts = [_own_watches(overview.watches, now), _sessions(agents, now)]
    for mute in overview.mutes:
        parts.append(f"Muted: {words.describe_mute(mute, now)}")
    parts.append(_rules(overview.rules))
    parts += _judge(overview.judge)
    return "\n\n".join(part for part in parts if part)


def describe_found_watches(found: WatchPage) -> str:
    rows = []
    for watch in found.watches:
        last_output = words.ago(watch.last_output_at, found.now)
        if isinstance(watch, WatchSummary):
            rows.append([watch.id, watch.owner, words.job_name(watch), last_output, _health(watch)])
        else:
            purpose = brief(watch.purpose, 80) or "-"
            rows.append(["-", watch.owner, purpose, last_output, watch.outcome or watch.health])
    table = _table(["WATCH", "OWNER", "JOB", "LAST OUTPUT", "HEALTH"], rows)
    return _with_count(table, len(rows), found.total)


def describe_found_sessions(found: SessionPage) -> str:
    return _with_count(_sessions(found.sessions, found.now), len(found.sessions), found.total)


def _with_count(table: str, shown: int, total: int) -> str:
    if not total:
        return "Nothing matches."
    count = f"{shown} of {total}"
    if shown < total:
        count += "; --page shows others"
    return f"{table}\n{count}".lstrip()


def _own_watches(watches: list[WatchSummary], now: Timestamp) -> str:
    if not watches:
        return "No watches yet. Start one with: runtend run -- COMMAND"
    rows = []
    for watch in watches:
        last_output = words.ago(watch.last_output_at, now)
        next_check = words.next_check(watch, now)
        rows.append([watch.id, words.job_name(watch), watch.mode, last_output, next_check, _health(watch)])
    return _table(["WATCH", "JOB", "MODE", "LAST OUTPUT", "NEXT CHECK", "HEALTH"], rows)


def _sessions(sessions: list[SessionSummary], now: Timestamp) -> str:
    rows = []
    for session in sessions:
        where = brief(words.place(session), 80) or "-"
        state = words.session_state(session)
        rows.append([session.id, brief(session.host, 40), session.mode, where, session.parent or "-", state])
    return _table(["SESSION", "HOST", "MODE", "WHERE", "PARENT", "STATE"], rows)


def _rules(records: list[RuleRecord]) -> str:
    rows = [[brief(record.rule, 40), str(record.told), str(record.useful), str(record.wrong)] for record in records]
    return _table(["RULE", "TOLD", "USEFUL", "WRONG"], rows)


def _judge(judge: JudgeStatus) -> list[str]:
    lines = []
    if judge.host_today.calls or judge.provider == "host":
        lines.append(f"Judge host, today: {judge.host_today.calls:,} calls and {judge.host_today.tokens:,} tokens.")
    if judge.provider not in ("none", "host"):
        mine = judge.user_today
        team = judge.team_today
        lines.append(
            f"Judge {judge.provider}, today: {mine.calls:,} calls and {mine.tokens:,} tokens of yours,"
            f" {team.calls:,} and {team.tokens:,} of the team's."
        )
    return lines


def _table(headings: list[str], rows: list[list[str]]) -> str:
    """Return one row a line, for grep. The last column is not padded, so it may be long or coloured."""
    if not rows:
        return ""
    table = [headings, *rows]
    widths = [max(len(cell) for cell in column) for column in zip(*table, strict=True)]
    widths[-1] = 0

    lines = []
    for row in table:
        lines.append("  ".join(cell.ljust(width) for cell, width in zip(row, widths, strict=True)))
    return "\n".join(lines)


def _health(watch: WatchSummary) -> str:
    return typer.style(words.health_words(watch), fg=HEALTH_COLOURS.get(watch.health, "yellow"))
