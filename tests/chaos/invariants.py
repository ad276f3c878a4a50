"""What must hold once the faults have mended. Each function yields what does not."""

import json
from collections import defaultdict
from itertools import pairwise

from runtend.tasks.context import LEASE_MARGIN_S

from runtend.detect.jobs.judge.asking import CLOSEST_CALLS_S, CONDITION_WITHIN_S, RESOLUTION_S
from runtend.monitor.store import keys
from runtend.monitor.store.limits import CHECK_GRACE_S, RESEND_DELAYS_S
from runtend.protocol.judging import INTERVALS_S
from tests.chaos.faults import JUDGE_TIMEOUT_S

FLOOD_LINE = 1000
REREAD_PER_KILL = 2  # A killed link's successor may read the last quarter second of a log again.
# The longest that the monitor takes to make up for a check that the last fault lost: a lease, and a resend.
RECOVERY_S = JUDGE_TIMEOUT_S + LEASE_MARGIN_S + CHECK_GRACE_S + RESEND_DELAYS_S[-1]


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
    dropped = deployment.counters().get("dropped_events", 0)
    if missed != dropped:
        yield f"{missed} session events were not supervised, and {dropped:g} are counted as dropped"


def each_incident_has_one_message(deployment, developers):
    for developer in developers:
        for session in developer.sessions:
            texts = developer.received[session.id].values()
            got = sorted(text.split()[1:3] for text in texts if not text.startswith("[runtend] notice"))
            about = [_subject(kind, message_id) for kind, message_id in got]
            wanted = sorted(job.watch for job in session.jobs if job.failed)
            if session.stuck:
                wanted.append("steer")
            if about != wanted:
                yield f"{session.id} should have had one message for each of {wanted}, and had {got}"
        for job in developer.jobs:  # Also those that never arrived.
            made = _get(deployment, developer, f"/v1/watches/{job.watch}")["messages"]
            receipts = [message["receipt"] for message in made if message["kind"] == "reminder"]
            wanted = []
            if job.failed:
                wanted = ["seen"]
            if receipts != wanted:
                yield f"the reminders of {job.watch} are {receipts}"


def _subject(kind, message_id):
    """Return the watch that a reminder is about, or the kind of any other message."""
    if kind == "reminder":
        return message_id.rpartition(".")[0]
    return kind


def a_parent_hears_once_of_a_stuck_subagent(deployment, developers):
    for developer in developers:
        children = _get(deployment, developer, f"/v1/sessions/{developer.sessions[0].id}")["children"]
        listed = sorted(child["id"] for child in children)
        if listed != [subagent.id for subagent in developer.subagents]:
            yield f"the subagents of {developer.name} are listed as {listed}"
        for subagent in developer.subagents:
            times = developer.told_of(subagent)
            wanted = 0
            if subagent.stuck:
                wanted = 1
            if times != wanted:
                yield f"the parent of {subagent.id} heard {times} times that it is stuck"


def each_run_is_in_its_baseline_once(deployment, developers):
    for developer in developers:
        runs = []
        for baseline in deployment.redis.hvals(keys.BASELINES + developer.name):
            runs += [run["watch"] for run in json.loads(baseline)["runs"]]
        if sorted(runs) != sorted(developer.builds):
            yield f"{developer.name} ran {sorted(developer.builds)}, and the baseline has {runs}"


def each_answer_of_a_host_counts_at_most_once(developers, rows):
    """The scripted host gives each answer a number, in the place of its model's name."""
    for developer in developers:
        judged = [row for row in rows if row["user"] == developer.name and row["by"] != "rules"]
        judges = {row["by"] for row in judged}
        wanted = "deepseek"
        if developer.host_judges:
            wanted = "host"
        if judges != {wanted}:
            yield f"the jobs of {developer.name} were judged by {judges}"
        answers = [row["model"] for row in judged if developer.host_judges and not row["failure"]]
        if len(answers) != len(set(answers)) or (developer.host_judges and not answers):
            yield f"{len(set(answers))} answers of {developer.name}'s host became {len(answers)} verdicts"


def every_watch_is_still_checked(monitor, refs, printing=()):
    """A worker takes each watch's check up at the time that the monitor has stated, and a verdict follows.

    Those in `printing` have a condition in their purpose. Each prints a line, and must then get a verdict unasked.
    A silent job's verdict may rightly be half an hour away, so each of the others is asked for one.
    `monitor` has `now()`, `pause()`, `status(ref)`, `print_a_line(ref)` and `ask_for_a_check(ref)`.
    """
    before = {ref: monitor.status(ref) for ref in refs}
    deadlines = {}
    for ref in printing:
        monitor.print_a_line(ref)
        # A backoff after an outage of the judge may be stated for later than a condition's interval.
        deadlines[ref] = max(monitor.now() + CONDITION_WITHIN_S, before[ref]["next_check_at"] or 0) + RECOVERY_S

    def has_a_verdict(ref, status):
        return status["checks_made"] > before[ref]["checks_made"]

    def has_moved_on(ref, status):
        if ref in printing:
            return has_a_verdict(ref, status)
        # Only a worker states a time that is still to come. Pulling a check forward makes it due at once.
        return status["next_check_at"] != before[ref]["next_check_at"] and status["next_check_at"] > monitor.now()

    broken = list(_follow_the_schedule(monitor, refs, has_moved_on, deadlines))
    if broken:
        yield from broken
        return
    silent = [ref for ref in refs if ref not in printing]
    for ref in silent:
        before[ref] = monitor.status(ref)
        monitor.ask_for_a_check(ref)
    yield from _follow_the_schedule(monitor, silent, has_a_verdict, deadlines={})


def _follow_the_schedule(monitor, refs, is_done, deadlines):
    began = monitor.now()
    waiting = set(refs)
    while waiting:
        monitor.pause()
        for ref in sorted(waiting):
            now = monitor.now()
            status = monitor.status(ref)
            due_at = status["next_check_at"]
            if due_at is None:
                yield f"{ref} has no check to come"
            elif is_done(ref, status):
                pass
            elif now > max(due_at, began) + RECOVERY_S:
                yield f"the check of {ref} was due {now - due_at:.0f} s ago, and has not been made"
            elif ref in deadlines and now > deadlines[ref]:
                yield f"{ref} printed a line {now - began:.0f} s ago, and its verdict is still put off"
            elif due_at > began + INTERVALS_S[-1] + RECOVERY_S:
                yield f"the check of {ref} is put off beyond the longest interval"
            else:
                continue
            waiting.remove(ref)


def no_check_is_made_twice(rows, with_two_masters=()):
    """Each turn of the schedule gives one verdict at most, and none comes before the time stated for it."""
    checks = defaultdict(list)
    for row in sorted(rows, key=lambda row: row["at"]):
        if row["watch"]:
            checks[row["watch"]].append(row)
    for watch, made in checks.items():
        for last, row in pairwise(made):
            if any(last["at"] <= ended and began <= row["at"] for began, ended in with_two_masters):
                continue  # The new master rightly makes again what only the old one stored.
            after_s = row["at"] - last["at"]
            if row["generation"] <= last["generation"]:
                yield f"{watch} had turn {row['generation']} of its schedule after turn {last['generation']}"
                continue
            stated_s = _stated_wait_s(last, row)
            if after_s < stated_s - RESOLUTION_S:
                yield f"{watch} was checked again after {after_s:.3f} s, and not {stated_s:.3f} s"


def _stated_wait_s(last, row):
    if not row["pulled_forward"]:
        return last["next_check_s"]
    if "rules" in (last["by"], row["by"]):
        return 0  # News may bring on a check that is no second call to a judge.
    if last["outage"]:
        return last["next_check_s"]  # It does not cut a backoff short.
    return CLOSEST_CALLS_S
