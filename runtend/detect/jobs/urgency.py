"""Which output is worth hurrying for, in the link and in a busy digest. Every line is read either way."""

from collections.abc import Sequence

from runtend.protocol.events import Batch, Output, Reached
from runtend.text.output.errors import hints_at_trouble
from runtend.text.output.prompts import hints_at_a_prompt

LAST_LINES = 40  # This is enough to reach back over a stack trace.


def looks_wrong(lines: Sequence[str], pending: str = "") -> bool:
    """Make a rough guess from a few words. A wrong one costs a request, or a few seconds."""
    text = "\n".join([*lines[-LAST_LINES:], pending])
    return hints_at_a_prompt(text, pending) or hints_at_trouble(text)


def urgent_watches(batch: Batch) -> set[str]:
    outputs = [event for event in batch.events if isinstance(event, Output)]
    awaited = {event.watch for event in batch.events if isinstance(event, Reached)}
    return awaited | {output.watch for output in outputs if looks_wrong(output.lines, output.pending)}
