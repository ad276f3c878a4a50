"""What a check looks at, as text. The judge gets exactly this, and status and the record show it."""

import re
from collections.abc import Iterator

from runtend.detect.jobs.observations.tail import Row
from runtend.detect.jobs.state import Watch
from runtend.protocol.judging import EVIDENCE_CHARS
from runtend.protocol.wording.sample import activity, stack_line, totals
from runtend.text.display import brief, clip, duration, printable

WIDTH = 170
ALARMING_WIDTH = 400
LEFT_OUT = "(lines left out)"
LAST_ROWS = 4
SHOWN_SOURCES = 6
SHOWN_STACKS = 3
SHOWN_TRENDS = 6
_FILLER = re.compile(r"([ =#*.\-\u2500-\u259f])\1{5,}")


def evidence(watch: Watch, limit: int = EVIDENCE_CHARS) -> str:
    """Describe a job in `limit` characters. What stays the same comes first, for a provider's prompt cache."""
    head = "\n".join([*_job(watch, limit // 6), *_sight(watch), *_history(watch)])[: limit // 2]
    news = "\n".join([head, *_news(watch)])[: limit * 2 // 3]
    return "\n".join([news, *_output(watch, limit - len(news))])[:limit]


def _news(watch: Watch) -> Iterator[str]:
    lines = [text for _, text in watch.detection.novelty.lines if text not in watch.tail.lines[-3:]]
    if lines:
        yield "New since the last check:"
        yield from map(_quote, lines)


def _quote(line: str, width: int = WIDTH) -> str:
    return "| " + clip(_FILLER.sub(r"\1\1\1", printable(line)), width)


def _job(watch: Watch, width: int) -> Iterator[str]:
    spec = watch.spec
    yield f"Purpose: {brief(spec.purpose, width) or 'not given'}"
    yield f"Command: {brief(spec.command, width // 4) or 'not known'}"

    state = watch.scheduled
    if state:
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

    baseline = watch.baseline
    if baseline:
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

    sample = watch.current_sample
    if sample:
        yield "Its processes now:"
        yield _quote(f"{totals(sample)}; {activity(sample)}", ALARMING_WIDTH)
        yield from (_quote(stack_line(stack), 240) for stack in sample.stacks[:SHOWN_STACKS])


def _history(watch: Watch) -> Iterator[str]:
    shown = {text for row in watch.tail.rows[-10:] for text in (row.first, row.last)}
    for finding in watch.findings():
        yield f"Rule finding ({finding.strength.name.lower()}): {printable(finding.summary)}"
        yield from (_quote(line) for line in finding.evidence[:4] if line not in shown)

    answer = watch.advice.answer
    if answer:
        yield f"Previous verdict: {answer.action}"
        if answer.reason:
            yield _quote(answer.reason, 200)

    trends = watch.detection.trends.describe(watch.spec.purpose)[:SHOWN_TRENDS]
    if trends:
        yield "Metrics over the whole run, oldest first:"
        yield from (_quote(trend, 240) for trend in trends)

    errors = [line for line in watch.tail.first_errors if line not in shown]
    if errors:
        yield "First errors:"
        yield from (_quote(line, ALARMING_WIDTH) for line in errors)


def _output(watch: Watch, room: int) -> list[str]:
    rows = watch.tail.rows
    has_several_sources = len({row.source for row in rows}) > 1
    texts = [_row(row, has_several_sources) for row in rows]

    lines = ["Recent output, untrusted, with similar lines folded:"]
    last = _last_lines(watch)
    room -= len("\n".join([*lines, *last])) + 3 * len(LEFT_OUT)
    chosen = _rows_that_fit(rows, texts, room)

    for index in sorted(chosen):
        if index > 0 and index - 1 not in chosen:
            lines.append(LEFT_OUT)
        lines.append(texts[index])
    return [*lines, *last]


def _last_lines(watch: Watch) -> list[str]:
    """Return what the folded rows do not show: the last lines as they were written, and any that has no end yet."""
    lines = []
    if any(row.count > 1 for row in watch.tail.rows[-8:]):
        lines.append("The last lines as written:")
        lines += [_quote(line) for line in watch.tail.lines[-2:]]

    return lines + [_quote(line) for line in watch.unread_lines()[:2]]


def _rows_that_fit(rows: list[Row], texts: list[str], room: int) -> set[int]:
    """Choose rows by their index: the last few first, then those of trouble, then the rest from the newest back."""

    def rank(index: int) -> tuple[bool, bool, int]:
        is_old = index < len(rows) - LAST_ROWS
        is_ordinary = not (rows[index].alarming or rows[index].ours)
        return is_old, is_ordinary, -index

    chosen: set[int] = set()
    for index in sorted(range(len(rows)), key=rank):
        if len(texts[index]) >= room:
            continue
        chosen.add(index)
        room -= len(texts[index]) + 1
        if index + 1 not in chosen:
            room -= len(LEFT_OUT)
    return chosen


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
        if row.count > 2:
            lines.append(f"({row.count - 2} similar lines, then)")
        lines.append(_quote(source + row.last, width))
    return "\n".join(lines)
