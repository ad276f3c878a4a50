"""What must hold once the faults have mended. Each function yields what does not."""

import json
import time
from collections import defaultdict
from itertools import pairwise

from runtend.core.jobs.asking import CLOSEST_CALLS_S
from runtend.core.judging import INTERVALS_S
from runtend.store import keys

FLOOD_LINE = 1000
REREAD_PER_KILL = 2  # A killed link's successor may read the last quarter second of a log again.


def _get(deployment, developer, path):
    return deployment.as_admin("GET", path, params={"owner": developer.name}).raise_for_status().json()


def nothing_is_lost_or_counted_twice(deployment, developers):
    missed = 0
    for developer in developers:
        for session in developer.sessions:
            missed += session.sent - _get(deployment, developer, f"/v1/sessions/{session.id}")["supervision"]["events"]
        for job in developer.jobs:
            status = _get(deployment, developer, f"/v1/watches/{job.watch}")
            counted = sum(source["lines"] for source in status["sources"]) + status["skipped_bytes"] / FLOOD_LINE
            if not 0 <= counted - job.written <= REREAD_PER_KILL * developer.kills:
                yield f"{job.watch} wrote {job.written} lines, and {counted:g} are accepted or counted as dropped"
    if missed != (dropped := deployment.counters().get("dropped_events", 0)):
        yield f"{missed} session events were not supervised, and {dropped:g} are counted as dropped"


def each_incident_has_one_message(deployment, developers):
    for developer in developers:
        for session in developer.sessions:
            texts = developer.received[session.id].values()
            got = sorted(text.split()[1:3] for text in texts if not text.startswith("[runtend] notice"))
            about = [name.rpartition(".")[0] if kind == "reminder" else kind for kind, name in got]
            if about != (wanted := sorted(job.watch for job in session.jobs if job.failed) + ["steer"] * session.stuck):
                yield f"{session.id} should have had one message for each of {wanted}, and had {got}"
        for job in developer.jobs:  # Also those that never arrived.
            made = _get(deployment, developer, f"/v1/watches/{job.watch}")["messages"]
            if (receipts := [m["receipt"] for m in made if m["kind"] == "reminder"]) != ["seen"] * job.failed:
                yield f"the reminders of {job.watch} are {receipts}"


def a_parent_hears_once_of_a_stuck_subagent(deployment, developers):
    for developer in developers:
        children = _get(deployment, developer, f"/v1/sessions/{developer.sessions[0].id}")["children"]
        if (listed := sorted(child["id"] for child in children)) != [subagent.id for subagent in developer.subagents]:
            yield f"the subagents of {developer.name} are listed as {listed}"
        for subagent in developer.subagents:
            if (times := developer.told_of(subagent)) != subagent.stuck:
                yield f"the parent of {subagent.id} heard {times} times that it is stuck"


def each_run_is_in_its_baseline_once(deployment, developers):
    for developer in developers:
        baselines = map(json.loads, deployment.redis.hvals(keys.BASELINES + developer.name))
        if (runs := sorted(run["watch"] for one in baselines for run in one["runs"])) != sorted(developer.builds):
            yield f"{developer.name} ran {sorted(developer.builds)}, and the baseline has {runs}"


def each_answer_of_a_host_counts_at_most_once(developers, rows):
    """The scripted host gives each answer a number, in the place of its model's name."""
    for developer in developers:
        judged = [row for row in rows if row["user"] == developer.name and row["by"] != "rules"]
        if (judges := {row["by"] for row in judged}) != {"host" if developer.host_judges else "deepseek"}:
            yield f"the jobs of {developer.name} were judged by {judges}"
        answers = [row["model"] for row in judged if developer.host_judges and not row["failure"]]
        if len(answers) != len(set(answers)) or (developer.host_judges and not answers):
            yield f"{len(set(answers))} answers of {developer.name}'s host became {len(answers)} verdicts"


def generations(deployment, developers):
    refs = [keys.ref(developer.name, job.watch) for developer in developers for job in developer.jobs]
    return {ref: int(deployment.redis.hget(keys.WATCH + ref, "generation") or 0) for ref in refs}


def every_watch_is_still_checked(deployment, developers, before):
    """A job that has long been calm is asked about only every few minutes, so its check may not be due yet."""
    for ref, generation in generations(deployment, developers).items():
        due_in_s = (deployment.redis.zscore(keys.DUE_SINCE, ref) or 0) - time.time()
        is_waiting = 0 < due_in_s <= INTERVALS_S[-1] and deployment.redis.zscore(keys.DUE, ref)
        if generation <= before[ref] and not is_waiting:
            yield f"{ref} has not been checked since the faults mended, and no check is to come"


def no_check_is_made_twice(deployment, developers, rows):
    """A healthy job's checks keep their distance, which news can shorten. A return of lost contact may too."""
    checks = defaultdict(list)
    for row in rows:
        checks[row["watch"]].append((row["at"], row["next_check_s"]))
    for developer in developers:
        for job in (job for job in developer.jobs if not job.failed):
            early = [
                f"after {next_at - at:.1f} s, not {interval_s:.1f}"
                for (at, interval_s), (next_at, _) in pairwise(sorted(checks[job.watch]))
                if next_at - at < min(interval_s / 2, CLOSEST_CALLS_S - 1)
            ]
            made = _get(deployment, developer, f"/v1/watches/{job.watch}")["messages"]
            returns = sum(message["cause"] == "lost_contact" for message in made) // 2
            if len(early) > returns:
                yield f"{job.watch} regained contact {returns} times, and was checked again {'; '.join(early)}"
