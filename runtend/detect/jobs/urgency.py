"""Which output is worth hurrying for, in the link and in a busy digest. Every line is read either way."""

import re
from collections.abc import Sequence

from runtend.protocol.events import Batch, Output

LAST_LINES = 40  # Enough to reach back over a stack trace.
_PROGRESS_BAR = re.compile(r"\d ?(?:%|/|[kKMG]i?B\b)")  # Any other line that has no end may be a prompt.
_TROUBLE = re.compile(
    r"err|fail|fatal|exception|traceback|panic|abort|kill|fault|crash|dump|died|dead|denied|refus|reset|time[d ]*out"
    r"|cannot|can't|could ?n|unable|not found|no s[pu]|out of|exceed|exhaust|overflow|unreach|terminat|cancel|retry"
    r"|wait|nan\b|inf\b|oom\b|y(?:es)?/n|press|[错败法死足超溢]"
)


def looks_wrong(lines: Sequence[str], pending: str = "") -> bool:
    """A rough guess from a few words. A wrong one costs a request, or a few seconds."""
    may_prompt = bool(pending) and not _PROGRESS_BAR.search(pending)
    return may_prompt or bool(_TROUBLE.search("\n".join([*lines[-LAST_LINES:], pending]).lower()))


def urgent_watches(batch: Batch) -> set[str]:
    return {
        event.watch for event in batch.events if isinstance(event, Output) and looks_wrong(event.lines, event.pending)
    }
