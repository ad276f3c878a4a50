"""What a session has left running, in the same words for `status` and `top`."""

from runtend.protocol.events import Timestamp
from runtend.protocol.leftovers import Leftover
from runtend.protocol.wording.phrases import ago, fact_lines
from runtend.text.display import brief, size

SHOWN_PORTS = 3
COMMAND_CHARS = 120


def ports(leftover: Leftover) -> str:
    shown = ",".join(map(str, leftover.ports[:SHOWN_PORTS]))
    if len(leftover.ports) > SHOWN_PORTS:
        return f"{shown},…"
    return shown or "-"


def name(leftover: Leftover) -> str:
    words = brief(leftover.command, COMMAND_CHARS)
    if leftover.project:
        words = f"{brief(leftover.project, 40)}: {words}"
    return " ".join(words.split())


def describe_leftover(leftover: Leftover, now: Timestamp) -> str:
    facts = {
        "Left running": leftover.id,
        "Command": brief(leftover.command, 2 * COMMAND_CHARS),
        "Project": brief(leftover.project, 80),
        "Session": f"{brief(leftover.session, 80)} ({leftover.host}), which has ended",
        "Started": ago(leftover.started_at, now),
        "Processes": f"{leftover.processes}, from pid {leftover.pid}",
        "Ports": ", ".join(map(str, leftover.ports)),
        "Memory": size(leftover.rss),
        "To end it": f"runtend stop {leftover.id}",
    }
    return "\n".join(fact_lines(facts))
