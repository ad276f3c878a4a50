"""What a watch tells its session's supervisor, whenever it changes."""

import re

from runtend.detect.job_summary import JobSummary
from runtend.detect.jobs.observations.line import OWN_OUTPUT
from runtend.detect.jobs.state import Watch
from runtend.detect.jobs.telling.outcome import outcome_of
from runtend.text.commands import written_files
from runtend.text.display import brief
from runtend.text.output.results import read_result

NAMED_LOGS = 8
SHORTEST_NAME = 3  # A shorter name would be found in any command.


def telling_line(evidence: list[str]) -> str:
    """Return the line of the evidence that best shows what is wrong."""
    return brief(read_result("\n".join(evidence), failed=True, from_tool=False).error, 200)


def job_summary(watch: Watch) -> JobSummary:
    spec = watch.spec
    last_incident = watch.last_incident
    summary = JobSummary(
        watch=spec.watch,
        state="running",
        names=_names(watch),
        service=watch.is_service,
        command=spec.command[-300:],
        foreground=spec.foreground,
        disowned=bool(last_incident and last_incident.closed_by in ("rating", "lapse")),
    )

    end = outcome_of(watch)
    if end:
        state = "done"
        if end.lost and end.outcome != "abandoned":
            state = "dead"
        ended = {"state": state, "detail": f"the job {end.words}", "succeeded": end.outcome == "succeeded"}
        return summary.model_copy(update=ended)

    if watch.incidents:
        incident = watch.incidents[0]
        trouble = {
            "state": "trouble",
            "detail": brief(incident.finding.summary, 200),
            "reminder": incident.message,
            "error": telling_line(incident.finding.evidence),
        }
        return summary.model_copy(update=trouble)
    return summary


def _names(watch: Watch) -> list[str]:
    """Return the ids and the log files that a call might mention when it asks after this job."""
    spec = watch.spec
    files = [name for name in watch.sources if name not in OWN_OUTPUT] + written_files(spec.command)
    logs = [re.split(r"[/\\]", name)[-1] for name in files[:NAMED_LOGS]]
    scheduler_id = spec.scheduler.rpartition(" ")[2]
    names = [spec.watch, spec.job, str(spec.pid or ""), scheduler_id, *logs]
    return [name for name in names if name and len(name) >= SHORTEST_NAME]
