"""Lays a table out, with one row to a line."""

from typing import NamedTuple

import typer

from runtend.text.columns import cut, fit, share, width_of, without_disputed

GAP = "  "
MIN_TEXT_WIDTH = 10


class Column(NamedTuple):
    heading: str
    cells: list[str]
    may_be_cut: bool = False
    colours: list[int | None] | None = None

    @property
    def width(self) -> int:
        return max(map(width_of, [self.heading, *self.cells]))


def table(columns: list[Column], width: int | None) -> str:
    """Fit the table to a terminal of this width. With none, as for a pipe, nothing is cut."""
    if not columns[0].cells:
        return ""
    widths = _widths(columns, width)
    while width and len(columns) > 1 and _is_cramped(columns, widths, width):
        columns = columns[:-1]
        widths = _widths(columns, width)

    last = len(columns) - 1
    laid_out = [_lay_out(column, widths[index], pad=index < last) for index, column in enumerate(columns)]
    return without_disputed("\n".join(GAP.join(row).rstrip() for row in zip(*laid_out, strict=True)))


def _widths(columns: list[Column], width: int | None) -> list[int]:
    widths = [column.width for column in columns]
    if width is None:
        return widths
    texts = [index for index, column in enumerate(columns) if column.may_be_cut]
    fixed = sum(column.width for column in columns if not column.may_be_cut) + len(GAP) * (len(columns) - 1)
    for index, given in zip(texts, share(width - fixed, [widths[index] for index in texts]), strict=True):
        widths[index] = given
    return widths


def _is_cramped(columns: list[Column], widths: list[int], width: int) -> bool:
    if sum(widths) + len(GAP) * (len(columns) - 1) > width:
        return True
    return any(given < min(column.width, MIN_TEXT_WIDTH) for column, given in zip(columns, widths, strict=True))


def _lay_out(column: Column, width: int, *, pad: bool) -> list[str]:
    if pad:
        heading, *cells = [fit(cell, width) for cell in [column.heading, *column.cells]]
    else:
        heading, *cells = [cut(cell, width) for cell in [column.heading, *column.cells]]
    if column.colours:
        cells = [_coloured(cell, colour) for cell, colour in zip(cells, column.colours, strict=True)]
    return [heading, *cells]


def _coloured(text: str, colour: int | None) -> str:
    if colour is None:
        return text
    return typer.style(text, fg=colour)
