"""Jobs in a real Slurm. They begin together, since Slurm is asked only every ten seconds."""

import os
import re
import sys
import time
from functools import partial
from pathlib import Path

import pytest

from tests.e2e.test_judge import environment
from tests.release.agent import Agent
from tests.support.machine import Machine
from tests.support.slurm import Slurm
from tests.support.waiting import eventually

pytestmark = pytest.mark.xdist_group("slurm")
TURNS_NAN = "for i in 1 2 3 4 5; do echo step=$i loss=0.$i; done; for i in 6 7 8 9; do echo step=$i loss=nan; done; "
STAYS = "sleep 300"


@pytest.fixture(scope="module")
def slurm(tmp_path_factory):
    with Slurm(tmp_path_factory.mktemp("slurm")) as slurm:
        yield slurm


@pytest.fixture(scope="module")
def machine(tmp_path_factory, slurm):
    with Machine(tmp_path_factory.mktemp("machine")) as machine:
        machine.env |= slurm.env | {"SQUEUE_NAMES": "another"}  # A user's own filter must not hide a job.
        machine.status()
        yield machine


def submit(slurm, script, *options):
    return slurm.call("sbatch", "--parsable", *options, f"--wrap={script}")


def watched(machine, slurm, script, *options):
    job = submit(slurm, script, *options)
    run = machine.start("watch", "--slurm", job)
    run.job = job
    return run


@pytest.fixture(scope="module")
def runs(machine, slurm):
    begin = partial(watched, machine, slurm)
    failing = submit(slurm, "exit 1")
    old = machine.folder / "reused.log"
    old.write_text("".join(f"step={step} loss={'nan' if step > 4 else 1}\n" for step in range(9)))
    os.utime(old, (1, 1))
    return {
        "queued": begin(STAYS, "--begin=now+1hour", f"--output={old}"),
        "hopeless": begin(STAYS, f"--dependency=afterok:{failing}"),
        "array": begin("echo task $SLURM_ARRAY_TASK_ID; exit $((SLURM_ARRAY_TASK_ID % 2))", "--array=0-3"),
        "held": begin(f"echo working; {STAYS}"),
        "segfault": begin("kill -SEGV $$"),
        "limited": begin(f"echo working; {STAYS}"),
        "requeued": begin(f"echo working; {STAYS}"),
        "waiting": machine.start("run", "--", "sbatch", "--wait", "-o", "%x-%j.txt", f"--wrap={TURNS_NAN}{STAYS}"),
    }


def test_run_returns_with_sbatch_and_leaves_a_link_that_reports_a_nan(machine, slurm, runs):
    done = machine.call("run", "--", "sbatch", f"--wrap={TURNS_NAN}{STAYS}")
    job = re.fullmatch(r"Submitted batch job (\d+)\n", done.stdout)[1]
    log = Path(done.stderr.split("messages to ")[1].strip())
    eventually(lambda: "[runtend] reminder" in log.read_text())
    assert (done.returncode, "loss=nan" in log.read_text()) == (0, True)
    slurm.call("scancel", job)
    assert machine.watch_when(log.stem, lambda status: status["outcome"])["outcome"] == "interrupted"


def test_sbatch_wait_is_watched_through_a_file_with_a_pattern_in_its_name(runs):
    assert "loss=nan" in runs["waiting"].expect("[runtend] reminder")


def test_a_job_that_can_never_start_is_news(runs):
    assert "can never start: DependencyNeverSatisfied" in runs["hopeless"].expect("[runtend] reminder")


def test_an_arrays_failures_are_one_message(runs):
    runs["array"].finish()
    assert runs["array"].stderr.count("[runtend]") == 1
    assert "2 of 4 tasks failed: FAILED 1, 3" in runs["array"].stderr


def test_a_requeue_is_told(machine, slurm, runs):
    machine.watch_when(runs["requeued"].watch, lambda status: status["tail"])
    slurm.call("scontrol", "requeue", runs["requeued"].job)
    assert "starts over" in runs["requeued"].expect("requeued")


def test_a_job_that_is_requeued_and_held_is_told_so(machine, slurm, runs):
    machine.watch_when(runs["held"].watch, lambda status: status["tail"])
    slurm.call("scontrol", "requeuehold", "State=SpecialExit", runs["held"].job)
    assert "starts over" not in runs["held"].expect("will not start until someone releases it")


def test_a_jobs_death_by_a_signal_is_told(runs):
    assert "[runtend] reminder" in runs["segfault"].expect("killed by SIGSEGV")


def test_an_agents_own_sbatch_is_followed(machine, slurm):
    agent = Agent(machine, sys.executable, "submitter")
    job = submit(slurm, TURNS_NAN + STAYS)
    call = {"type": "tool_result", "tool": "bash", "input": {"command": "cd run && sbatch train.sh"}}
    agent.say("event", event=call | {"output": f"Submitted batch job {job}\n"})
    assert f"Slurm job {job}" in agent.read("reminder")


def test_an_agents_sbatch_is_followed_although_the_rest_of_its_command_fails(machine, slurm):
    agent = Agent(machine, sys.executable, "impatient")
    job = submit(slurm, TURNS_NAN + STAYS)
    command = "sbatch train.sh; sleep 60; grep done train.log"
    output = f"Submitted batch job {job}\n"
    agent.say("job", job="bash-1", command=command, started_at=time.time())
    agent.call("watch_job", job_id="bash-1", purpose="submit")
    agent.say("output", job="bash-1", pieces=[{"source": "stdout", "text": output}], next=len(output))
    agent.say("job_end", job="bash-1", exit_code=1)
    agent.say("event", event={"type": "tool_result", "tool": "bash", "input": {"command": command}, "output": output})
    assert f"Slurm job {job}" in agent.read("reminder")


def test_a_stop_is_scancel(slurm, judge, tmp_path):
    judge.says("stop")
    job = submit(slurm, TURNS_NAN + STAYS)
    with Machine(tmp_path) as machine:
        machine.env |= slurm.env | environment(judge, "jev") | {"SCANCEL_NAME": "another"}
        machine.configure("[watch]\nfirst_check_s = 2\nallow_auto_stop = true")
        run = machine.start("watch", "--slurm", job, "--allow-stop")
        run.process.wait(60)
    assert "[runtend] stop" in run.stderr
    assert slurm.call("squeue", "-h", "-t", "all", "-o", "%T", "-j", job) in ("CANCELLED", "COMPLETING")


def test_a_person_stops_a_job_with_scancel_and_that_is_no_failure(machine, slurm):
    run = watched(machine, slurm, STAYS)
    machine.watch_when(run.watch, lambda status: status["scheduled"])
    assert machine.call("stop", run.watch).stdout == f"Ended Slurm job {run.job}.\n"
    status = machine.watch_when(run.watch, lambda status: status["outcome"])
    assert (status["outcome"], status["messages"]) == ("interrupted", [])


def test_a_time_limit_is_reported_once(machine, slurm, runs):
    run = runs["limited"]
    machine.watch_when(run.watch, lambda status: status["tail"])
    slurm.call("scontrol", "update", f"JobId={run.job}", "EndTime=now")
    run.process.wait(90)  # Slurm looks at time limits twice a minute.
    assert (run.stderr.count("[runtend]"), "time limit" in run.stderr.lower()) == (1, True)
    assert machine.status(run.watch)["outcome"] == "failed"


def test_a_queued_job_stays_quiet_whatever_an_earlier_job_left_in_its_file(machine, runs):
    assert "PENDING" in machine.call("status", runs["queued"].watch).stdout
    assert "[runtend]" not in runs["queued"].stderr


def test_an_unknown_job_is_refused(machine):
    done = machine.call("watch", "--slurm", "999999")
    assert (done.returncode, "no Slurm job 999999" in done.stderr) == (1, True)
