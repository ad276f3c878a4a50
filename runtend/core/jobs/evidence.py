"""What a check looks at, as text."""

from runtend.core.jobs.state import Watch
from runtend.core.text import UNTRUSTED, brief, duration, quote

SHOWN_ROWS = 20


def evidence(watch: Watch) -> str:
    lines = [f"Watched for {duration(watch.clock)}."]
    for name, source in watch.sources.items():
        lines.append(f"Source {brief(name, 200)}: {source.condition} {brief(source.detail, 200)}".rstrip())
    lines += [f"Rules: {finding.summary}" for finding in watch.findings()]
    lines.append(UNTRUSTED)
    for row in watch.tail.rows[-SHOWN_ROWS:]:
        lines += [f"  ({row.text})"] if row.ours else quote([row.text], 300)
    return "\n".join(lines)
