"""Draws what ended sessions have left running, below the list."""

from runtend.cli.top.rows import GAP, QUIET, ScreenLine, fitted
from runtend.protocol.leftovers import Leftover
from runtend.protocol.wording import leftovers as words
from runtend.text.display import size

MEMORY_WIDTH = 7
AROUND = 2  # The lines of the heading, and of the gap above it.


def leftover_lines(leftovers: list[Leftover], width: int, room: int) -> list[ScreenLine]:
    """Return at most `room` lines."""
    shown = leftovers[: max(room - AROUND, 0)]
    if not shown:
        return []
    hint = "runtend stop ID ends one"
    if len(shown) < len(leftovers):
        hint = f"{len(leftovers) - len(shown)} more in runtend status; {hint}"
    lines: list[ScreenLine] = [[], [(f"{QUIET} bold", " LEFT RUNNING"), GAP, (QUIET, hint)]]

    ports = [_ports(leftover) for leftover in shown]
    ports_width = max(map(len, ports))
    for leftover, its_ports in zip(shown, ports, strict=True):
        facts = f"{size(leftover.rss):>{MEMORY_WIDTH}}  {its_ports:<{ports_width}}"
        lines.append(fitted([(QUIET, f"    {leftover.id}"), GAP, ("", facts), GAP, ("", words.name(leftover))], width))
    return lines


def _ports(leftover: Leftover) -> str:
    if leftover.ports:
        return f"port {words.ports(leftover)}"
    return "no port"
