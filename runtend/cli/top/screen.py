"""Draws the whole screen from the board, as lines of styled text."""

import time

from runtend.cli.colours import AMBER, GREEN, colour_of
from runtend.cli.top.board import Board, Detail
from runtend.cli.top.leftovers import leftover_lines
from runtend.cli.top.rows import QUIET, WIDE, ScreenLine, Widths, fitted, line_width, narrow_row, wide_row
from runtend.protocol.attention import Urgency
from runtend.protocol.wording.listing import tally
from runtend.protocol.wording.rows import ListRow
from runtend.text.columns import fit, without_disputed, wrap
from runtend.text.display import printable

ROOM_FOR_BARS = 6  # In fewer lines than this, there is no room for the keys or for why the monitor is silent.
REASON_LINES = 2
LEFTOVERS_SHARE = 4  # They take at most one line in so many.
HANGING_INDENT = 13  # Where the values of a detail's facts begin.
HEADINGS = {Urgency.BUSY: "RUNNING", Urgency.IDLE: "IDLE", Urgency.OVER: "JUST ENDED"}
EMPTY = [
    "No agent or job is running.",
    "",
    "Watch a job:        runtend run -- COMMAND",
    "Watch your agents:  runtend install HOST, then start a new session",
    "See what has ended: runtend status",
]


def draw(board: Board, monitor: str, width: int, height: int) -> list[ScreenLine]:
    """Return the screen's lines. This also scrolls the board as far as it needs to at this size."""
    above = _header(board, monitor, width)
    below = _footer(board, width)
    if height < ROOM_FOR_BARS:
        above = above[:1]
        below = []
    left = []
    if not board.detail:
        left = leftover_lines(board.leftovers, width, height // LEFTOVERS_SHARE)
    room = max(height - len(above) - len(left) - len(below), 1)

    if board.detail:
        body, more = _detail(board.detail, width, room)
    else:
        body, more = _list(board, width, room)
    if board.blind or board.behind:
        body = [_greyed(line) for line in body]
    if more and below and not board.notice:
        hint = [(QUIET, "↓ more ")]
        below = [fitted(below[0], width - line_width(hint)) + hint]

    blank: list[ScreenLine] = [[]] * (room - len(body))
    return [_as_drawn(line, width) for line in [*above, *body, *blank, *left, *below][:height]]


def _plain(text: str) -> str:
    return printable(text).expandtabs(4)


def _as_drawn(line: ScreenLine, width: int) -> ScreenLine:
    line = [(style, without_disputed(text)) for style, text in line]
    if line_width(line) > width:
        return fitted(line, width)
    return line


def _greyed(line: ScreenLine) -> ScreenLine:
    return [(f"{style} {QUIET} nobold", text) for style, text in line]


def _header(board: Board, monitor: str, width: int) -> list[ScreenLine]:
    if board.blind:
        reason = wrap(f" {_plain(board.blind)}", width, 1)[:REASON_LINES]
        return [_banner(_silence(board), width), *([(QUIET, part)] for part in reason)]
    if board.behind:
        return [_banner("The monitor is behind, so this may be out of date", width)]

    line = [("bold", " runtend")]
    for urgency, words in tally(board.rows).items():
        if urgency < Urgency.BUSY:
            line.append((f"{colour_of(board.rows[0]).code} bold", f"   {words}"))
        elif urgency is Urgency.BUSY:
            line.append((GREEN.code, f"   {words}"))
        else:
            line.append((QUIET, f"   {words}"))
    name = [(QUIET, f"  {printable(monitor).removeprefix('the ')} ")]
    if line_width(line + name) > width:
        return [line]
    return [fitted(line, width - line_width(name)) + name]


def _silence(board: Board) -> str:
    if board.answered_at is None:
        return "No answer from the monitor yet"
    since = time.localtime(board.answered_at)
    if since[:3] == time.localtime()[:3]:
        return time.strftime("No answer from the monitor since %H:%M:%S", since)
    return time.strftime("No answer from the monitor since %b %d, %H:%M", since)


def _banner(words: str, width: int) -> ScreenLine:
    return [(f"{QUIET} reverse bold", fit(f" {words}", width))]


def _footer(board: Board, width: int) -> list[ScreenLine]:
    if board.notice:
        return [[(f"{AMBER.code} bold", part)] for part in wrap(f" {_plain(board.notice)}", width, 1)]

    keys = {"↑↓": "select", "enter": "detail"}
    if board.detail:
        keys = {"↑↓": "scroll", "esc": "back"}
    keys |= {"t": "tmux pane", "s": "seen", "m": "mute"}
    if not board.selected:
        keys = {}
    elif board.selected.listed.mutes:
        keys["m"] = "unmute"
    keys["q"] = "quit"

    line = []
    for key, meaning in keys.items():
        line += [("bold", f" {key}"), (QUIET, f" {meaning} ")]
    if line_width(line) > width:
        line = [("bold", f" {key} ") for key in keys]
    return [line]


def _list(board: Board, width: int, room: int) -> tuple[list[ScreenLine], bool]:
    """Return the lines that are in view, and whether more follow."""
    if not board.rows:
        if board.answered_at is None:
            return [], False
        return [[], *([("", f"  {line}")] for line in EMPTY)][:room], False

    lines: list[ScreenLine] = []
    widths = Widths.for_rows(board.rows, width)
    heading = ""
    for place, row in enumerate(board.rows):
        begins = len(lines)
        if _heading(row) != heading:
            heading = _heading(row)
            lines += [[], [(f"{QUIET} bold", f" {heading}")]]
        selected = place == board.place
        if width >= WIDE:
            own = wide_row(row, widths, selected=selected)
        else:
            own = narrow_row(row, width, selected=selected)
        lines += own
        if selected:
            # It is shown with its heading if that fits, and from its own first line if even the row does not.
            scrolled = max(min(board.scrolled, begins), len(lines) - room)
            board.scrolled = min(scrolled, len(lines) - len(own))

    board.scrolled = max(min(board.scrolled, len(lines) - room), 0)
    return lines[board.scrolled : board.scrolled + room], len(lines) > board.scrolled + room


def _heading(row: ListRow) -> str:
    return HEADINGS.get(row.standing.urgency, "NEEDS YOU")


def _detail(detail: Detail, width: int, room: int) -> tuple[list[ScreenLine], bool]:
    lines = [[], *narrow_row(detail.row, width, selected=False), []]
    in_a_section = False
    for line in detail.text.split("\n"):
        in_a_section = in_a_section or not line
        indent = len(line) - len(line.lstrip())
        parts = wrap(_plain(line), width - 2, _hanging_indent(indent, in_a_section))
        if not in_a_section:
            lines.append([(QUIET, f" {parts[0][:HANGING_INDENT]}"), ("", parts[0][HANGING_INDENT:])])
        elif indent:
            lines.append([("", f" {parts[0]}")])
        else:
            lines.append([("bold", f" {parts[0]}")])
        lines += [[("", f" {part}")] for part in parts[1:]]

    detail.scrolled = max(min(detail.scrolled, len(lines) - room), 0)
    return lines[detail.scrolled : detail.scrolled + room], len(lines) > detail.scrolled + room


def _hanging_indent(indent: int, in_a_section: bool) -> int:
    if in_a_section:
        return indent + 2
    return HANGING_INDENT
