"""How a job ended, given both its exit status and the trouble that still stood."""

from runtend.detect.findings import Finding
from runtend.detect.jobs.kinds import spoils_the_run
from runtend.detect.jobs.state import Watch
from runtend.detect.jobs.telling.endings import Ending, ending


def outcome_of(watch: Watch) -> Ending | None:
    """Return how the job ended, or None if it has not."""
    if not watch.ended:
        return None
    end = ending(watch.ended)
    if watch.has_slipped_away and spoiler(watch):
        return Ending("failed", end.words)
    if end.outcome != "succeeded":
        return end
    finding = spoiler(watch)
    if finding:
        return Ending("unconfirmed", f"{end.words}, but {finding.summary}")
    return end


def spoiler(watch: Watch) -> Finding | None:
    """Return the finding, in any open incident, that exit status 0 does not make up for."""
    if not watch.incidents:
        return None
    standing = watch.findings()
    for incident in watch.incidents:
        findings = [finding for finding in standing if finding.key in incident.kinds]
        # After an upgrade, the rules may have forgotten what the incident still knows.
        for finding in findings or [incident.finding]:
            if spoils_the_run(finding):
                return finding
    return None
