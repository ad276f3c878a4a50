"""Lists of watches and sessions, as tables for a terminal or a pipe."""

import os
import shutil
import sys
import time

from runtend.cli.colours import colour_of
from runtend.cli.status.ids import short_ids
from runtend.cli.status.layout import Column, table
from runtend.cli.status.leftovers import LocalOverview
from runtend.protocol.attention import Urgency
from runtend.protocol.feedback import RuleRecord
from runtend.protocol.leftovers import Leftover
from runtend.protocol.status import JudgeStatus, Overview, SessionPage, WatchPage, WatchSummary
from runtend.protocol.wording import leftovers as leftover_words
from runtend.protocol.wording import phrases as words
from runtend.protocol.wording.listing import own_rows
from runtend.protocol.wording.rows import ListRow, health_word, rough, row_of
from runtend.text.columns import wrap
from runtend.text.display import brief, size

SHOWN_ENDED = 20
ROOM_FOR_WHERE = 140  # A terminal of this many columns also shows where each thing runs.


def describe_overview(overview: Overview) -> str:
    parts = [_own_list(overview)]
    if isinstance(overview, LocalOverview):
        parts.append(_left_running(overview.leftovers))
    for mute in overview.mutes:
        parts.append(_sentence(f"Muted: {words.describe_mute(mute, overview.now)}"))
    parts.append(_rules(overview.rules))
    parts += map(_sentence, _judge(overview.judge))
    return "\n\n".join(part for part in parts if part)


def _own_list(overview: Overview) -> str:
    rows = own_rows(overview.watches, overview.sessions, overview.now)
    if not rows:
        return _sentence("No agents or jobs yet. Start one with: runtend run -- COMMAND")
    ended = [row for row in rows if row.standing.urgency is Urgency.OVER]
    left_out = max(len(ended) - SHOWN_ENDED, 0)
    rows = rows[: len(rows) - left_out]

    ids = [row.listed.id for row in rows]
    if _terminal_width():
        starts = short_ids([*(watch.id for watch in overview.watches), *(session.id for session in overview.sessions)])
        ids = [starts[whole] for whole in ids]
    text = table([Column("ID", ids), *_columns(rows)], _terminal_width())
    if left_out:
        text += "\n" + _sentence("Older ones: runtend status --sessions, or --state finished")
    return text


def _left_running(leftovers: list[Leftover]) -> str:
    if not leftovers:
        return ""
    columns = [
        Column("ID", [leftover.id for leftover in leftovers]),
        Column("PORTS", [leftover_words.ports(leftover) for leftover in leftovers]),
        Column("MEMORY", [size(leftover.rss) for leftover in leftovers]),
        Column("FOR", [rough(time.time() - leftover.started_at) for leftover in leftovers]),
        Column("NAME", [leftover_words.name(leftover) for leftover in leftovers], may_be_cut=True),
    ]
    heading = _sentence("Left running by sessions that have ended. To end one: runtend stop ID")
    return f"{heading}\n{table(columns, _terminal_width())}"


def describe_found_watches(found: WatchPage) -> str:
    ids = []
    states = []
    names = []
    doings = []
    for watch in found.watches:
        if isinstance(watch, WatchSummary):
            row = row_of(watch, found.now)
            ids.append(watch.id)
            states.append(row.state)
            names.append(row.name)
            doings.append(_now(row))
        else:
            ids.append("-")
            states.append(health_word(watch))
            names.append(brief(watch.purpose, 80) or "-")
            doings.append(f"last output {words.ago(watch.last_output_at, found.now)}")
    columns = [
        Column("ID", ids),
        Column("OWNER", [watch.owner for watch in found.watches]),
        Column("STATE", states),
        Column("NAME", names, may_be_cut=True),
        Column("NOW", doings, may_be_cut=True),
    ]
    return _with_count(table(columns, _terminal_width()), len(ids), found.total)


def describe_found_sessions(found: SessionPage) -> str:
    """List them by their whole ids, since one on another page may begin alike."""
    rows = [row_of(session, found.now, found.sessions) for session in found.sessions]
    columns = [Column("ID", [session.id for session in found.sessions]), *_columns(rows)]
    return _with_count(table(columns, _terminal_width()), len(rows), found.total)


def _columns(rows: list[ListRow]) -> list[Column]:
    state = Column("STATE", [row.state for row in rows])
    if not os.environ.get("NO_COLOR"):
        state = state._replace(colours=[colour_of(row).number for row in rows])
    columns = [
        state,
        Column("FOR", [row.age for row in rows]),
        Column("NAME", [row.name for row in rows], may_be_cut=True),
        Column("NOW", [_now(row) for row in rows], may_be_cut=True),
    ]
    width = _terminal_width()
    if width is None or width >= ROOM_FOR_WHERE:
        columns.insert(2, Column("WHERE", [row.where for row in rows], may_be_cut=True))
    return columns


def _now(row: ListRow) -> str:
    parts = [row.remarks, row.outlook, row.doing]
    return "; ".join(part for part in parts if part)


def _sentence(text: str) -> str:
    width = _terminal_width()
    if not width:
        return text
    return "\n".join(wrap(text, width, 2))


def _terminal_width() -> int | None:
    """Return None for a pipe, unless COLUMNS gives it a width, as `watch` does."""
    if sys.stdout.isatty() or os.environ.get("COLUMNS"):
        return shutil.get_terminal_size().columns
    return None


def _with_count(text: str, shown: int, total: int) -> str:
    if not total:
        return "Nothing matches."
    count = f"{shown} of {total}"
    if shown < total:
        count += "; --page shows others"
    return f"{text}\n{count}".lstrip()


def _rules(records: list[RuleRecord]) -> str:
    columns = [
        Column("RULE", [brief(record.rule, 40) for record in records]),
        Column("TOLD", [str(record.told) for record in records]),
        Column("USEFUL", [str(record.useful) for record in records]),
        Column("WRONG", [str(record.wrong) for record in records]),
    ]
    return table(columns, _terminal_width())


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
