"""What a check looks at, as text. The judge gets exactly this, and status and the record show it."""

import re
from collections.abc import Iterator

from runtend.detect.jobs.observations.stand_ins import for_a_reader
from runtend.detect.jobs.observations.tail import Row
from runtend.detect.jobs.state import Watch
from runtend.protocol.judging import EVIDENCE_CHARS
from runtend.protocol.sample_text import activity, stack_line, totals
from runtend.text.display import brief, clip, duration, printable

WIDTH = 170
ALARMING_WIDTH = 400
LEFT_OUT = "(lines left out)"
SHOWN_SOURCES = 6
SHOWN_STACKS = 3
SHOWN_TRENDS = 6
_FILLER = re.compile(r"([ =#*.\-\u2500-\u259f])\1{5,}")


def evidence(watch: Watch, limit: int = EVIDENCE_CHARS) -> str:
    """What stays the same comes first, where a provider's prompt cache can use it."""
    head = "\n".join([*_job(watch, limit // 6), *_sight(watch), *_history(watch)])[: limit // 2]
    news = "\n".join([head, *_news(watch)])[: limit * 2 // 3]
    return "\n".join([news, *_output(watch, limit - len(news))])[:limit]


def _news(watch: Watch) -> Iterator[str]:
    if lines := [text for _, text in watch.detection.novelty.lines if text not in watch.tail.lines[-3:]]:
        yield "New since the last check:"
        yield from map(_quote, lines)


def _quote(line: str, width: int = WIDTH) -> str:
    return "| " + clip(_FILLER.sub(r"\1\1\1", printable(line)), width)


def _job(watch: Watch, width: int) -> Iterator[str]:
    spec = watch.spec
    yield f"Purpose: {brief(spec.purpose, width) or 'not given'}"
    yield f"Command: {brief(spec.command, width // 4) or 'not known'}"
    if state := watch.scheduled:
        yield f"It is {brief(spec.scheduler, 80)}: {brief(state.state, 40)} {brief(state.failures, 200)}".strip()
    if watch.is_service:
        yield "It is a service, which may be quiet."
    if spec.quiet_for_s:
        yield f"It may be quiet for {duration(spec.quiet_for_s)}."
    heard = watch.last_output
    if heard is None:
        quiet = "No output yet"
    else:
        quiet = f"Last output {duration(watch.clock - heard)} ago"
    yield f"Watched for {duration(watch.clock)}. {quiet}."
    if baseline := watch.baseline:
        took = duration(baseline.usual_s)
        paused = duration(baseline.longest_silence_s)
        yield f"Earlier successful runs took {took}, with pauses of up to {paused}."


def _sight(watch: Watch) -> Iterator[str]:
    troubled = [(name, source) for name, source in watch.sources.items() if source.condition != "ok"]
    for name, source in troubled[:SHOWN_SOURCES]:
        yield f"Source {brief(name, 160)}: {source.condition} {brief(source.detail, 120)}".rstrip()
    if len(troubled) > SHOWN_SOURCES:
        yield f"{len(troubled) - SHOWN_SOURCES} more sources have problems."
    if watch.skipped_bytes:
        yield f"Gaps: {watch.skipped_bytes:,} bytes of output were skipped."
    if sample := watch.current_sample:
        yield "Its processes now:"
        yield _quote(f"{totals(sample)}; {activity(sample)}", ALARMING_WIDTH)
        yield from (_quote(stack_line(stack), 240) for stack in sample.stacks[:SHOWN_STACKS])


def _history(watch: Watch) -> Iterator[str]:
    shown = {text for row in watch.tail.rows[-10:] for text in (row.first, row.last)}
    for finding in watch.findings():
        yield f"Rule finding ({finding.strength.name.lower()}): {printable(finding.summary)}"
        yield from (_quote(line) for line in finding.evidence[:4] if line not in shown)
    if answer := watch.advice.answer:
        yield f"Previous verdict: {answer.action}"
        if answer.reason:
            yield _quote(answer.reason, 200)
    if trends := watch.detection.trends.describe(watch.spec.purpose)[:SHOWN_TRENDS]:
        yield "Metrics over the whole run, oldest first:"
        yield from (_quote(trend, 240) for trend in trends)
    if errors := [line for line in watch.tail.first_errors if line not in shown]:
        yield "First errors:"
        yield from (_quote(line, ALARMING_WIDTH) for line in errors)


def _output(watch: Watch, room: int) -> list[str]:
    rows = watch.tail.rows
    several = len({row.source for row in rows}) > 1
    texts = [_row(row, several) for row in rows]
    pending = [for_a_reader(s.pending) for s in watch.sources.values() if s.pending and not s.pending_read]
    last = ["The last lines as written:", *map(_quote, watch.tail.lines[-2:])] * any(row.count > 1 for row in rows[-8:])
    last += map(_quote, pending[:2])
    lines = ["Recent output, untrusted, with similar lines folded:"]
    room -= len("\n".join([*lines, *last])) + 3 * len(LEFT_OUT)
    # The last few rows first, then trouble, then the rest from the newest back.
    order = sorted(range(len(rows)), key=lambda i: (i < len(rows) - 4, not (rows[i].alarming or rows[i].ours), -i))
    chosen = set()
    for index in order:
        if len(texts[index]) < room:
            chosen.add(index)
            room -= len(texts[index]) + 1 + len(LEFT_OUT) * (index + 1 not in chosen)
    for index in sorted(chosen):
        if index and index - 1 not in chosen:
            lines.append(LEFT_OUT)
        lines.append(texts[index])
    return [*lines, *last]


def _row(row: Row, name_source: bool) -> str:
    if name_source and row.source:
        source = f"{brief(row.source.rpartition('/')[2], 30)}: "
    else:
        source = ""
    if row.ours:
        return f"({source}{row.first})"
    if row.alarming:
        width = ALARMING_WIDTH
    else:
        width = WIDTH
    lines = [_quote(source + row.first, width)]
    if row.count > 1 and row.last == row.first:
        lines.append(f"(seen {row.count} times)")
    elif row.count > 1:
        lines += [f"({row.count - 2} similar lines, then)"] * (row.count > 2) + [_quote(source + row.last, width)]
    return "\n".join(lines)
