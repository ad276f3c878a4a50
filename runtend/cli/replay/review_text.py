"""A review of past sessions, in words."""

import time

from runtend.cli.replay.review import SHOWN_EVIDENCE_LINES, Review, Stretch
from runtend.detect.sessions.cost import Cost
from runtend.hosts.registry import host_names
from runtend.text.display import brief, counted, quote

SHOWN_STRETCHES = 5
SHOWN_CHARS = 200
SHOWN_PATH_CHARS = 300
SHOWN_EVIDENCE_CHARS = 150
EARLIEST_REAL_TIME = 1e9  # A transcript without times is replayed on a clock that starts at 0.
_TITLES = {"loop": "The worst loops", "wait": "The longest lost waits"}


def describe_review(review: Review) -> str:
    lines = []
    for kind, title in _TITLES.items():
        worst = [stretch for stretch in review.stretches if stretch.kind == kind][:SHOWN_STRETCHES]
        if worst:
            lines.append(title)
            for stretch in worst:
                lines += _describe_stretch(stretch)
            lines.append("")

    if review.unread:
        file, problem = next(iter(review.unread.items()))
        example = f"{brief(file, SHOWN_CHARS)}: {brief(problem, SHOWN_CHARS)}"
        lines.append(f"{counted(len(review.unread), 'file')} could not be read, such as {example}")

    totals = review.totals
    sessions = counted(totals.sessions, "session")
    if review.stretches:
        found = f"{counted(totals.loops, 'loop')} and {counted(totals.waits, 'lost wait')}"
        lines.append(f"In {sessions}: {found}, which took {Cost(totals.seconds, totals.tokens)}.")
        first, *others = host_names()
        lines.append(f"To be told while they happen: runtend install {first} (or {', or '.join(others)})")
    else:
        lines.append(f"In {sessions}, the rules see no loop and no lost wait.")
    return "\n".join(lines)


def _describe_stretch(stretch: Stretch) -> list[str]:
    lines = ["", f"  {Cost(stretch.seconds, stretch.tokens)}: {brief(stretch.summary, SHOWN_CHARS)}"]
    distinct_evidence = dict.fromkeys(stretch.evidence[-SHOWN_EVIDENCE_LINES:])
    lines += [f"  {line}" for line in quote(distinct_evidence, SHOWN_EVIDENCE_CHARS)]

    where = f"{brief(stretch.file, SHOWN_PATH_CHARS)}, line {stretch.event + 1}"
    if stretch.at > EARLIEST_REAL_TIME:
        day = time.strftime("%Y-%m-%d", time.localtime(stretch.at))
        where = f"{day}, {where}"
    lines.append(f"    {where}")
    return lines
