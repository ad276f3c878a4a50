"""Why a job failed, from its output, the trouble that still stood, and how it ended."""

from dataclasses import replace

from runtend.detect.findings import Finding
from runtend.detect.jobs.state import Watch
from runtend.detect.jobs.telling.endings import Ending
from runtend.detect.jobs.telling.outcome import outcome_of, spoiler
from runtend.protocol.messages import MAX_QUOTED_LINES
from runtend.protocol.status import ONLY_THE_END
from runtend.text.normalising.volatile import without_digits
from runtend.text.output.cause import Cause

QUOTED_OF_TROUBLE = 4


def cause_text(watch: Watch) -> str | None:
    """Return why the job failed, with the line that says the most first. It is None unless the job has failed."""
    end = outcome_of(watch)
    if not end:
        return None
    cause = _cause(watch, end)
    if not cause:
        return None
    if cause.headline:
        return "\n".join(cause.lines())
    return "\n".join([_what_is_known(watch, end), *cause.lines()])


def end_evidence(watch: Watch, limit: int = MAX_QUOTED_LINES) -> list[str]:
    """Return what a message about the job's end should quote: why it failed, or else its last lines."""
    end = outcome_of(watch)
    if end:
        cause = _cause(watch, end)
        if cause and cause.headline:
            return cause.lines(limit)
    return watch.last_lines()


def evidence_with_cause(watch: Watch, finding: Finding, limit: int = MAX_QUOTED_LINES) -> list[str]:
    """Return what a message about a finding should quote. A rule may have seen only that a run failed, and not why."""
    cause = watch.cause_finder.cause()
    if cause.error and _is_about(finding, cause) and cause.error not in finding.evidence:
        return cause.lines(limit)
    return finding.evidence


def _cause(watch: Watch, end: Ending) -> Cause | None:
    if not end.lost:
        return None
    finder = watch.cause_finder
    found = finder.cause(gave_up=end.outcome == "failed")
    trouble = _trouble(watch)
    if end.outcome in ("unknown", "abandoned") and not (trouble or finder.shows_a_failure):
        return None  # It may well have succeeded.

    if trouble and not _is_about(trouble, found):
        return _with_trouble(found, trouble)
    if not found.headline and not found.before:
        return replace(found, before=watch.last_lines())  # They came before the watch began, or before an upgrade.
    return found


def _trouble(watch: Watch) -> Finding | None:
    if not watch.incidents:
        return None
    return spoiler(watch) or watch.incidents[0].finding


def _is_about(trouble: Finding, cause: Cause) -> bool:
    """Return whether the rules have found the same failure."""
    quoted = {_gist(line) for line in [cause.error, cause.verdict, *cause.after]} - {""}
    return any(_gist(line) in quoted for line in trouble.evidence)


def _gist(line: str) -> str:
    """Workers fail with the same words and other numbers, and a runner's summary is quoted without its ruler."""
    return without_digits(line).strip().strip("= ")


def _with_trouble(cause: Cause, trouble: Finding) -> Cause:
    evidence = trouble.evidence[-QUOTED_OF_TROUBLE:]
    if cause.headline:
        return replace(cause, trouble=": ".join([trouble.summary, *evidence[-1:]]))
    return Cause(error=trouble.summary, after=evidence)


def _what_is_known(watch: Watch, end: Ending) -> str:
    if not any(line.strip() for line in watch.last_lines()):
        return f"{ONLY_THE_END}, since no output was seen. The job {end.words}."
    return f"{ONLY_THE_END} in its output. The job {end.words}, after these lines:"
