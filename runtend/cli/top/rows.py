"""Draws one row: as a line of a table in a wide terminal, and as two lines in a narrow one."""

from typing import NamedTuple

from runtend.cli.colours import GREY, colour_of
from runtend.protocol.attention import Urgency
from runtend.protocol.wording.rows import ListRow, percent
from runtend.text.columns import cut, fit, width_of

Piece = tuple[str, str]  # A style and a text.
ScreenLine = list[Piece]

WIDE = 130
ROOM_FOR_WHERE = 70
ROOM_FOR_A_BAR = 40
BAR_WIDTH = 10
AGE_WIDTH = 5
PROJECT_WIDTH = 18
WHERE_WIDTH = 26
TASK_SHARE = 0.42  # Of the room that it shares with what the row is doing.
MARGIN = 4  # For the selection's mark and the row's sign.
GAP: Piece = ("", "  ")
QUIET = GREY.code
SIGNS = {Urgency.BUSY: "▸", Urgency.IDLE: "○", Urgency.OVER: "·"}  # With no colours, these still tell rows apart.


class Widths(NamedTuple):
    """Those of a wide table's columns. None depends on a job's output, which would make them jump about."""

    state: int
    project: int
    task: int
    doing: int
    where: int

    @classmethod
    def for_rows(cls, rows: list[ListRow], width: int) -> "Widths":
        state = max(width_of(row.state) for row in rows)
        project = min(max(width_of(row.project) for row in rows), PROJECT_WIDTH)
        where = min(max(width_of(row.where) for row in rows), WHERE_WIDTH)
        room = width - MARGIN - state - AGE_WIDTH - project - where - 5 * len(GAP[1]) - 1
        task = min(max(width_of(row.task) for row in rows), int(room * TASK_SHARE))
        return cls(state, project, task, room - task, where)


def wide_row(row: ListRow, widths: Widths, *, selected: bool) -> list[ScreenLine]:
    text_style = _text_style(row)
    name = [(f"{text_style} bold", fit(row.project, widths.project)), GAP, (text_style, fit(row.task, widths.task))]
    line = [
        *_margin(row, selected),
        (_state_style(row), fit(row.state, widths.state)),
        GAP,
        (_age_style(row), row.age.rjust(AGE_WIDTH)),
        GAP,
        *_highlighted(name, selected),
        GAP,
        *fitted(_now(row, widths.doing), widths.doing),
        GAP,
        (QUIET, cut(row.where, widths.where)),
    ]
    return [line]


def narrow_row(row: ListRow, width: int, *, selected: bool) -> list[ScreenLine]:
    room = width - MARGIN - 1
    name = [(_text_style(row), row.task)]
    if row.project:
        name = [(f"{_text_style(row)} bold", cut(row.project, PROJECT_WIDTH)), GAP, *name]
    state = [GAP, (_state_style(row), row.state), (_age_style(row), row.age.rjust(AGE_WIDTH + 1))]
    where = []
    if width >= ROOM_FOR_WHERE:
        where = [GAP, (QUIET, cut(row.where, WHERE_WIDTH))]

    first = _highlighted(fitted(name, room - line_width(state)), selected) + state
    second = fitted(_now(row, room), room - line_width(where)) + where
    return [_margin(row, selected) + first, [_mark(selected), ("", "   "), *second]]


def line_width(line: ScreenLine) -> int:
    return sum(width_of(text) for _, text in line)


def fitted(line: ScreenLine, width: int) -> ScreenLine:
    """Cut or pad a line to exactly this width."""
    kept: ScreenLine = []
    for style, text in line:
        if width_of(text) > width:
            return [*kept, (style, fit(text, width))]
        kept.append((style, text))
        width -= width_of(text)
    return [*kept, ("", " " * width)]


def _margin(row: ListRow, selected: bool) -> ScreenLine:
    sign = SIGNS.get(row.standing.urgency, "●")
    return [_mark(selected), (colour_of(row).code, f" {sign} ")]


def _mark(selected: bool) -> Piece:
    if selected:
        return "bold", "▌"
    return "", " "


def _highlighted(line: ScreenLine, selected: bool) -> ScreenLine:
    if selected:
        return [(f"{style} reverse", text) for style, text in line]
    return line


def _now(row: ListRow, width: int) -> ScreenLine:
    pieces = []
    if row.remarks:
        pieces.append((f"{QUIET} italic", f"({row.remarks}) "))
    if row.progress is not None:
        if width >= ROOM_FOR_A_BAR:
            filled = round(row.progress * BAR_WIDTH)
            pieces += [(colour_of(row).code, "━" * filled), (QUIET, "─" * (BAR_WIDTH - filled) + " ")]
        pieces.append(("", f"{percent(row.progress)} "))
    if row.left:
        pieces.append(("", f"{row.left} "))
    if row.outlook:
        pieces.append(("", " "))

    if row.standing.needs_attention:
        return [*pieces, ("", row.doing)]
    return [*pieces, (QUIET, row.doing)]


def _text_style(row: ListRow) -> str:
    if row.standing.urgency is Urgency.OVER:
        return QUIET
    return ""


def _state_style(row: ListRow) -> str:
    if row.standing.needs_attention:
        return f"{colour_of(row).code} bold"
    return colour_of(row).code


def _age_style(row: ListRow) -> str:
    if row.standing.needs_attention:
        return "bold"
    return QUIET
