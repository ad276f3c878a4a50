"""Runs a team's monitor and its links through faults, and then checks the invariants."""

import argparse
import itertools
import json
import logging
import random
import shutil
import sys
import tempfile
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from functools import partial
from pathlib import Path

from benchmarks.guard import guarded
from runtend.detect.jobs.history.baselines import KEPT_RUNS
from runtend.monitor.store.refs import make_ref
from tests.chaos import invariants
from tests.chaos.developer import Developer
from tests.chaos.faults import APIS, JUDGE_TIMEOUT_S, WORKERS, Faults
from tests.chaos.unfenced import unfenced_copy
from tests.support.deployment import Deployment
from tests.support.judge_server import JudgeServer
from tests.support.sentinels import Sentinels
from tests.support.traffic import FAULTS
from tests.support.waiting import eventually

DEVELOPERS = 5
SESSIONS_EACH = 10
JOBS_EACH = 4
WITH_HOST_JUDGES = 2  # Of the developers. The others use the monitor's judge.
FAILING_JOBS = 60
STUCK_SESSIONS = 15
FLOOD_LINES_PER_S = 220
SETTLE_S = 90  # Longer than a judge's backoff after one outage.


class AdminsView:
    """The schedule, as the monitor states it to its users."""

    def __init__(self, deployment, jobs):
        self._deployment = deployment
        self._jobs = jobs

    def now(self):
        return time.time()

    def pause(self):
        time.sleep(2)

    def status(self, ref):
        return self._call("GET", ref, "").json()

    def print_a_line(self, ref):
        job = self._jobs[ref]
        job.write([next(job.lines)])

    def ask_for_a_check(self, ref):
        self._call("POST", ref, "/check")

    def _call(self, method, ref, path):
        owner, watch = ref.split("/")
        answer = self._deployment.as_admin(method, f"/v1/watches/{watch}{path}", params={"owner": owner})
        return answer.raise_for_status()


class Chaos:
    def __init__(self, stack, folder, options):
        self._options = options
        self._record = folder / "checks.jsonl"
        judge = stack.enter_context(JudgeServer())
        settings = f'record_path = "{self._record}"\njudge.timeout_s = {JUDGE_TIMEOUT_S}\n{judge.unlimited_settings()}'
        sentinels = stack.enter_context(Sentinels(folder))
        settings = f"supervisor.max_steers = 1\n{settings}"
        self.deployment = stack.enter_context(Deployment(folder, settings, redis_url=sentinels.url))
        if options.unfenced:
            self.deployment.environ["PYTHONPATH"] = unfenced_copy(folder)
        self.deployment.up("proxy", "reconciler", *APIS, *WORKERS)
        eventually(lambda: all(map(self.deployment.is_consuming, WORKERS)))
        make = partial(Developer, deployment=self.deployment, seed=options.seed)
        self.team = [
            make(f"dev{number}", sessions=SESSIONS_EACH, jobs_each=JOBS_EACH, host_judges=number < WITH_HOST_JUDGES)
            for number in range(DEVELOPERS)
        ]
        self.flooder = make("flooder", sessions=1, jobs_each=1)
        self.flooder.jobs[0].lines = (
            f"wrote block {n:9} ".ljust(invariants.FLOOD_LINE - 1, "=") for n in itertools.count()
        )
        self.everyone = [*self.team, self.flooder]
        self.faults = Faults(self.deployment, sentinels, judge, self.team, self.flooder)
        self._mended = threading.Event()
        self._jobs_lock = threading.Lock()
        self._threads = stack.enter_context(ThreadPoolExecutor(16))
        stack.callback(self._mended.set)
        list(self._threads.map(Developer.begin, self.everyone))
        for developer in self.everyone:
            stack.callback(developer.end)

    def run(self):
        """Return the invariants that do not hold."""
        self._began = time.monotonic()
        working = [self._threads.submit(self._work, developer) for developer in self.everyone]
        lanes = [self._threads.submit(self._lane, *numbered) for numbered in enumerate(self.faults.rounds())]
        self._plant_incidents()
        for lane in lanes:
            lane.result()
        self._mended.set()
        for one in working:
            one.result()
        self._say("the faults have mended")
        eventually(lambda: self.deployment.answers("/livez"))
        return self._check_after_mending()

    def _check_after_mending(self):
        jobs = {}
        for developer in self.everyone:
            jobs |= {make_ref(developer.name, job.watch): job for job in developer.jobs}
        still_to_fail = [developer.a_healthy_job() for developer in self.team]
        printing = {ref for ref, job in jobs.items() if not job.failed and job not in still_to_fail}
        still_checked = invariants.every_watch_is_still_checked(AdminsView(self.deployment, jobs), list(jobs), printing)
        unchecked = self._threads.submit(list, still_checked)
        self.faults.deliver_tasks_twice(None)  # Those sent during an outage of Redis never arrived.
        for job in still_to_fail:  # A fresh event must get through.
            self._fail(job, FAULTS[0])
        broken = self._settle() + unchecked.result()
        self._report()
        return [*broken, *invariants.no_check_is_made_twice(self._rows(), self.faults.with_two_masters)]

    def _work(self, developer):
        rng = random.Random(f"{self._options.seed} {developer.name}")
        while not self._mended.wait(1):
            with self._jobs_lock:
                developer.write_logs(rng)
            developer.take_steps(rng)
            developer.ignore_steers()
            if developer is self.flooder:
                developer.jobs[0].write(list(itertools.islice(developer.jobs[0].lines, FLOOD_LINES_PER_S)))

    def _lane(self, number, faults):
        """Cause every fault at least once, and go on with more rounds while there is time."""
        rng = random.Random(f"{self._options.seed} {number}")
        for rounds_done in itertools.count():
            for fault in rng.sample(faults, len(faults)):
                time.sleep(rng.uniform(3, 9))
                if rounds_done and time.monotonic() - self._began > self._options.seconds - 5:
                    return
                self._say(fault.__name__.replace("_", " "))
                fault(rng)

    def _plant_incidents(self):
        rng = random.Random(self._options.seed)
        jobs = []
        sessions = []
        for developer in self.team:
            jobs += developer.jobs
            sessions += [(developer, session) for session in developer.sessions if not session.parent]
        jobs = rng.sample(jobs, FAILING_JOBS)
        sessions = rng.sample(sessions, STUCK_SESSIONS)
        sessions += [(developer, developer.subagents[0]) for developer in self.team]

        incidents = [partial(self._fail, job, rng.choice(FAULTS)) for job in jobs]
        incidents += [partial(developer.get_stuck, session) for developer, session in sessions]
        for developer in self.team:
            incidents += [developer.run_the_build] * KEPT_RUNS
        for plant in rng.sample(incidents, len(incidents)):
            time.sleep(self._options.seconds * 0.9 / len(incidents))
            plant()

    def _fail(self, job, fault):
        with self._jobs_lock:
            job.failed = True
            job.write(fault.splitlines())

    def _settle(self):
        deadline = time.monotonic() + SETTLE_S
        while True:
            broken = [
                *invariants.nothing_is_lost_or_counted_twice(self.deployment, self.everyone),
                *invariants.each_incident_has_one_message(self.deployment, self.everyone),
                *invariants.a_parent_hears_once_of_a_stuck_subagent(self.deployment, self.team),
                *invariants.each_run_is_in_its_baseline_once(self.deployment, self.team),
                *invariants.each_answer_of_a_host_counts_at_most_once(self.team, self._checks()),
            ]
            if not broken or time.monotonic() > deadline:
                return broken
            for developer in self.team:
                developer.ignore_steers()
            time.sleep(3)

    def _rows(self):
        *whole_lines, _ = self._record.read_text().split("\n")
        return [json.loads(line) for line in whole_lines]

    def _checks(self):
        """Return the checks, less those that an old master may have stored, which the new one rightly makes again."""
        doubtful = self.faults.with_two_masters
        return [row for row in self._rows() if not any(began <= row["at"] <= ended for began, ended in doubtful)]

    def _report(self):
        lines = 0
        events = 0
        for developer in self.everyone:
            lines += sum(job.written for job in developer.jobs)
            events += sum(session.sent for session in developer.sessions)
        counts = self.deployment.counters()
        named = ("checks", "judge_errors", "messages:reminder", "messages:steer", "dropped_bytes", "dropped_events")
        answers = sum(developer.answers for developer in self.team)
        self._say(
            f"{lines} lines, {events} session events, {answers} answers of hosts; "
            + ", ".join(f"{counts.get(n, 0):.0f} {n}" for n in named)
        )

    def _say(self, text):
        print(f"{time.monotonic() - self._began:5.0f} s  {text}", flush=True)


def main():
    logging.getLogger("runtend").setLevel(logging.ERROR)  # Our own sending of tasks fails in each outage.
    parser = argparse.ArgumentParser(prog="python -m tests.chaos")
    parser.add_argument("--seconds", type=int, default=300)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--unfenced", action="store_true", help="remove the fencing, which must make it fail")
    if not shutil.which("haproxy"):
        sys.exit("this needs haproxy, which stands before the API processes; .ci/run shows how to install it")
    options = parser.parse_args()
    folder = Path(tempfile.mkdtemp(prefix="runtend-chaos-"))  # Outside the guard's own, which is always deleted.
    guarded(partial(run, folder, options))


def run(folder, options):
    with ExitStack() as stack:
        broken = Chaos(stack, folder, options).run()
    if broken:
        sys.exit("\n".join([*broken[:20], f"{len(broken)} invariants do not hold. The logs are in {folder}"]))
    shutil.rmtree(folder)
    print("every invariant holds")


main()
