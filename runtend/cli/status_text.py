"""Status on a terminal."""

import time
from collections.abc import Iterator
from typing import Any

import typer

from runtend.protocol import status_text as words
from runtend.protocol.status import (
    JudgeStatus,
    Overview,
    SessionPage,
    SessionStatus,
    SessionSummary,
    WatchPage,
    WatchStatus,
    WatchSummary,
)
from runtend.text.display import brief


def show(kind: str, answer: Any) -> None:
    if kind == "watches":
        print(words.describe_watch(WatchStatus.model_validate(answer), time.time()))
    elif kind == "sessions":
        print(words.describe_session(SessionStatus.model_validate(answer), time.time()))
    elif kind == "found watches":
        _show_watches(WatchPage.model_validate(answer))
    elif kind == "found sessions":
        found = SessionPage.model_validate(answer)
        print(f"{_sessions(found.sessions, found.now)}\n{_count(len(found.sessions), found.total)}".lstrip())
    else:
        _show_overview(Overview.model_validate(answer))


def _show_watches(found: WatchPage) -> None:
    rows = [
        [w.id, w.owner, words.job_name(w), words.ago(w.last_output_at, found.now), _health(w)]
        if isinstance(w, WatchSummary)
        else ["-", w.owner, brief(w.purpose, 80) or "-", words.ago(w.last_output_at, found.now), w.outcome or w.health]
        for w in found.watches
    ]
    table = _table(["WATCH", "OWNER", "JOB", "LAST OUTPUT", "HEALTH"], rows)
    typer.echo(f"{table}\n{_count(len(rows), found.total)}".lstrip())


def _count(shown: int, total: int) -> str:
    if total:
        return f"{shown} of {total}" + "; --page shows others" * (shown < total)
    return "Nothing matches."


def _sessions(sessions: list[SessionSummary], now: float) -> str:
    rows = [
        [
            s.id,
            brief(s.host, 40),
            s.mode,
            brief(words.place(s), 80) or "-",
            s.parent or "-",
            words.session_state(s, now),
        ]
        for s in sessions
    ]
    return _table(["SESSION", "HOST", "MODE", "WHERE", "PARENT", "STATE"], rows)


def _show_overview(overview: Overview) -> None:
    now = overview.now
    parts = []
    rows = [
        [w.id, words.job_name(w), w.mode, words.ago(w.last_output_at, now), words.next_check(w, now), _health(w)]
        for w in overview.watches
    ]
    columns = ["WATCH", "JOB", "MODE", "LAST OUTPUT", "NEXT CHECK", "HEALTH"]
    parts.append(_table(columns, rows) or "No watches yet. Start one with: runtend run -- COMMAND")
    # A terminal is a session for one job only, and that job has its row.
    parts.append(_sessions([session for session in overview.sessions if session.host != "terminal"], now))
    parts += (f"Muted: {words.describe_mute(mute, now)}" for mute in overview.mutes)
    rows = [[brief(r.rule, 40), str(r.told), str(r.useful), str(r.wrong)] for r in overview.rules]
    parts += [_table(["RULE", "TOLD", "USEFUL", "WRONG"], rows), *_judge(overview.judge)]
    typer.echo("\n\n".join(filter(None, parts)))  # It drops the colours unless this is a terminal.


def _judge(judge: JudgeStatus) -> Iterator[str]:
    if judge.host_today.calls or judge.provider == "host":
        yield f"Judge host, today: {judge.host_today.calls:,} calls and {judge.host_today.tokens:,} tokens."
    if judge.provider not in ("none", "host"):
        mine = judge.user_today
        team = judge.team_today
        yield (
            f"Judge {judge.provider}, today: {mine.calls:,} calls and {mine.tokens:,} tokens of yours,"
            f" {team.calls:,} and {team.tokens:,} of the team's."
        )


def _table(columns: list[str], rows: list[list[str]]) -> str:
    """One row a line, for grep. The last column is not padded, so it may be long or coloured."""
    widths = [max(len(row[at]) for row in (columns, *rows)) for at in range(len(columns) - 1)]
    return "\n".join("  ".join(map(str.ljust, row, [*widths, 0])) for row in (columns, *rows) if rows)


def _health(watch: WatchSummary) -> str:
    colour = {"ok": "green", "trouble": "red", "ended": None}.get(watch.health, "yellow")
    return typer.style(words.health_words(watch), fg=colour)
