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


def telling_line(evidence: list[str]) -> str:
    return brief(read_result("\n".join(evidence), failed=True, from_tool=False).error, 200)


def job_summary(watch: Watch) -> JobSummary:
    spec = watch.spec
    incident = next(iter(watch.incidents), None)
    files = [name for name in watch.sources if name not in OWN_OUTPUT] + written_files(spec.command)
    logs = [re.split(r"[/\\]", name)[-1] for name in files[:NAMED_LOGS]]
    names = [
        name
        for name in (spec.watch, spec.job, str(spec.pid or ""), spec.scheduler.rpartition(" ")[2], *logs)
        if name and len(name) > 2
    ]
    summary = JobSummary(
        watch=spec.watch,
        state="running",
        names=names,
        service=watch.is_service,
        command=spec.command[-300:],
        foreground=spec.foreground,
        disowned=bool(watch.last_incident and watch.last_incident.closed_by in ("rating", "lapse")),
    )
    if end := outcome_of(watch):
        dead = end.lost and end.outcome != "abandoned"
        ended = {"state": "dead" if dead else "done", "detail": f"the job {end.words}"}
        return summary.model_copy(update=ended | {"succeeded": end.outcome == "succeeded"})
    if incident:
        trouble = {"state": "trouble", "detail": brief(incident.finding.summary, 200), "reminder": incident.message}
        return summary.model_copy(update=trouble | {"error": telling_line(incident.finding.evidence)})
    return summary
