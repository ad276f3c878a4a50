"""A review in words, short enough for a newcomer's first minute."""

from collections import Counter
from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

from runtend.cli.review.errors.recurring import RecurringError
from runtend.cli.review.page import Page
from runtend.cli.review.stretch import BLOCKED, LONGEST_PAUSE_S, Stretch
from runtend.cli.review.summary import Review
from runtend.cli.review.topics import TOPICS
from runtend.cli.review.topics.topic import Quoted, Topic
from runtend.hosts.registry import host_names
from runtend.protocol.events import Seconds
from runtend.protocol.settings import Settings
from runtend.text.display import RESULT_ARROW, brief, counted, duration

SHOWN_EXAMPLES = 2
SHOWN_EVIDENCE_LINES = 2
SHOWN_ERRORS = 3
SHOWN_CHARS = 200
BAR_CELLS = 30

INDENT = "   "
EXAMPLE_INDENT = " " * 11
QUOTE = "| "


class _Section(NamedTuple):
    seconds: Seconds
    heading: str
    write: Callable[[Page], None]


def describe_review(review: Review, settings: Settings, width: int) -> str:
    page = Page(width)
    _write_time(page, review)

    sections = sorted(_sections(review), key=lambda section: -section.seconds)
    if sections:
        page.paragraph("What can be mended, the costliest first")
    else:
        page.paragraph("The rules see nothing to mend.")
    for number, section in enumerate(sections, start=1):
        page.blank()
        page.paragraph(section.heading, f"{number}. ")
        section.write(page)

    page.blank()
    _write_unread(page, review)
    _write_invitation(page, review, settings)
    return "\n".join(page.lines).rstrip()


def _write_time(page: Page, review: Review) -> None:
    time = review.time
    parts = {"The model": time.model, "Tools": time.tools, "Subagents": time.subagents, "Waiting for you": time.blocked}
    total_s = sum(parts.values())
    sessions = counted(review.totals.sessions, "session")
    if not total_s:
        page.paragraph(f"In {sessions}, no time was recorded.")
        page.blank()
        return

    page.paragraph(f"Where the time went in {sessions}: {duration(total_s)}")
    page.blank()
    for name, seconds in parts.items():
        share = seconds / total_s
        page.row(f"{INDENT}{name:<16}{duration(seconds):>8} {share:>5.0%}  {'#' * round(share * BAR_CELLS)}")
    page.blank()

    notes = [f"A wait or a pause counts for at most {LONGEST_PAUSE_S // 60} minutes."]
    inferred_s = sum(stretch.seconds for stretch in review.stretches if stretch.inferred)
    if inferred_s:
        notes.append(f"Of the waiting, {duration(inferred_s)} at permission prompts is inferred from the calls' times.")
    if time.between_turns:
        notes.append(f"Left out is {duration(time.between_turns)} between turns, when the agent had finished.")
    page.paragraph(" ".join(notes), INDENT)
    page.blank()


def _sections(review: Review) -> list[_Section]:
    sections = []
    for topic in TOPICS:
        stretches = [stretch for stretch in review.stretches if stretch.topic == topic.name]
        if stretches:
            seconds = sum(stretch.seconds for stretch in stretches)
            sections.append(_Section(seconds, _heading(topic, stretches), partial(_write_topic, topic, stretches)))

    if review.errors:
        seconds = sum(error.seconds for error in review.errors)
        heading = f"{counted(len(review.errors), 'error')} that came back in session after session"
        if seconds:
            heading += f": {duration(seconds)}, estimated"
        sections.append(_Section(seconds, heading, partial(_write_errors, review.errors)))
    return sections


def _heading(topic: Topic, stretches: Sequence[Stretch]) -> str:
    heading = f"{len(stretches):,} {topic.many}"
    if len(stretches) == 1:
        heading = f"1 {topic.one}"

    seconds = sum(stretch.seconds for stretch in stretches)
    tokens = sum(stretch.tokens for stretch in stretches)
    if seconds:
        heading += f": {duration(seconds)}"
    if tokens:
        heading += f" and {tokens:,} tokens"
    if any(stretch.inferred for stretch in stretches):
        heading += ", inferred"
    return heading


def _write_topic(topic: Topic, stretches: Sequence[Stretch], page: Page) -> None:
    for stretch in stretches[:SHOWN_EXAMPLES]:
        _write_example(page, topic, stretch)
    for remark in topic.remarks(stretches):
        page.paragraph(remark, INDENT)
    page.paragraph(topic.step, f"{INDENT}Next: ")


def _write_example(page: Page, topic: Topic, stretch: Stretch) -> None:
    lead = f"{INDENT}{_length_of(stretch):>6}  "
    if topic.has_several_causes or not any(stretch.evidence):
        page.paragraph(stretch.summary, lead)
        lead = EXAMPLE_INDENT

    first_line = len(page.lines)
    for quoted in list(dict.fromkeys(stretch.evidence))[-SHOWN_EVIDENCE_LINES:]:
        _quote(page, quoted, topic.quotes)
    if len(page.lines) > first_line:
        page.lines[first_line] = lead + page.lines[first_line].removeprefix(EXAMPLE_INDENT)
    page.place(stretch.file, stretch.event, stretch.at, stretch.project, EXAMPLE_INDENT)


def _length_of(stretch: Stretch) -> str:
    if stretch.kind == BLOCKED and stretch.seconds >= LONGEST_PAUSE_S:
        return f"{LONGEST_PAUSE_S // 60}m+"
    if not stretch.seconds:
        return "-"
    return duration(stretch.seconds)


def _quote(page: Page, quoted: str, form: Quoted) -> None:
    indent = EXAMPLE_INDENT + QUOTE
    call, _, error = quoted.partition(RESULT_ARROW)
    if form == "calls":
        page.quote_call(quoted, indent)
    elif form == "results" and error:
        page.quote_call(call, indent)
        page.quote_error(f"-> {error}", indent)
    else:
        page.quote_error(quoted, indent)


def _write_errors(errors: Sequence[RecurringError], page: Page) -> None:
    by_fix: dict[str, RecurringError] = {}  # One example of each fix is enough.
    for error in errors:
        by_fix.setdefault(error.fix or error.error, error)
    shown = list(by_fix.values())[:SHOWN_ERRORS]
    for error in shown:
        seen = f"in {counted(error.sessions, 'session')}"
        if error.line:
            seen += f", and fixed in the same way in {error.fixed_in}"
        page.paragraph(seen, f"{INDENT}{duration(error.seconds):>6}  ")
        page.quote_error(error.error, EXAMPLE_INDENT + QUOTE)
        page.place(error.file, error.event, error.at, next(iter(error.projects), ""), EXAMPLE_INDENT)

    fixed = [error for error in shown if error.line]
    if not fixed:
        page.paragraph(
            "No one fix shows in the transcripts. Mend the cause, or tell the agent how to.", f"{INDENT}Next: "
        )
        return
    files = sorted({name for error in fixed for name in error.instructions_files})
    where = " or ".join(files) or "instructions file"
    page.paragraph(f"Read this, and add it to the project's {where}:", f"{INDENT}Next: ")
    for error in fixed:
        page.paragraph(error.line or "", INDENT, hanging=INDENT + "  ")


def _write_unread(page: Page, review: Review) -> None:
    if not review.unread:
        return
    file, problem = next(iter(review.unread.items()))
    example = f"{brief(file, SHOWN_CHARS)}: {brief(problem, SHOWN_CHARS)}"
    page.paragraph(f"{counted(len(review.unread), 'file')} could not be read, such as {example}")
    page.blank()


def _write_invitation(page: Page, review: Review, settings: Settings) -> None:
    if not review.stretches:
        return
    delay_s = settings.escalation.needs_you_s
    long_waits = [stretch for stretch in review.stretches if stretch.kind == BLOCKED and stretch.seconds > delay_s]
    if delay_s and long_waits:
        beyond_s = sum(stretch.seconds - delay_s for stretch in long_waits)
        page.paragraph(
            f"runtend tells you once an agent has waited for {delay_s:g} s. "
            f"Here, {counted(len(long_waits), 'wait')} went on past that, by {duration(beyond_s)} in all."
        )

    used = Counter(stretch.host for stretch in review.stretches)
    *others, last = host_names()
    page.paragraph(f"Set it up: runtend install {max(host_names(), key=used.__getitem__)}")
    page.paragraph(f"It works with {', '.join(others)} or {last}.")
    page.paragraph("`runtend review --json` lists every finding, with its whole path.")
