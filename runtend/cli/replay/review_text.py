"""A review of past sessions, in words."""

import time
from typing import Any

from runtend.detect.sessions.cost import Cost
from runtend.text.display import brief, counted, quote

SHOWN = 5


def describe_review(totals: dict[str, int], stretches: list[dict[str, Any]], unread: dict[str, str]) -> str:
    lines = []
    for kind, title in (("loop", "The worst loops"), ("wait", "The longest lost waits")):
        if worst := [stretch for stretch in stretches if stretch["kind"] == kind][:SHOWN]:
            lines += [title, *(line for stretch in worst for line in _stretch(stretch)), ""]
    if unread:
        file, problem = next(iter(unread.items()))
        lines.append(
            f"{counted(len(unread), 'file')} could not be read, such as {brief(file, 200)}: {brief(problem, 200)}"
        )
    sessions = counted(totals["sessions"], "session")
    if not stretches:
        return "\n".join([*lines, f"In {sessions}, the rules see no loop and no lost wait."])
    found = f"{counted(totals['loops'], 'loop')} and {counted(totals['waits'], 'lost wait')}"
    lines.append(f"In {sessions}: {found}, which took {Cost(totals['seconds'], totals['tokens'])}.")
    return "\n".join([*lines, "To be told while they happen: runtend install claude-code (or codex, or dsh)"])


def _stretch(stretch: dict[str, Any]) -> list[str]:
    if stretch["at"] > 1e9:
        day = time.strftime("%Y-%m-%d", time.localtime(stretch["at"])) + ", "
    else:
        day = ""
    head = f"{Cost(stretch['seconds'], stretch['tokens'])}: {brief(stretch['summary'], 200)}"
    where = f"{day}{brief(stretch['file'], 300)}, line {stretch['event'] + 1}"
    return [
        "",
        f"  {head}",
        *(f"  {line}" for line in quote(dict.fromkeys(stretch["evidence"][-2:]), 150)),
        f"    {where}",
    ]
