"""Real jobs, with one real local monitor for the whole file."""

import os
import re
import signal
import sys
from pathlib import Path

import psutil
import pytest

from tests.release.agent import Agent
from tests.support.machine import Machine, python
from tests.support.waiting import eventually

pytestmark = pytest.mark.xdist_group("watching")


@pytest.fixture(scope="module")
def machine(tmp_path_factory):
    with Machine(tmp_path_factory.mktemp("machine")) as machine:
        machine.configure("record_path = 'checks.jsonl'\n[redact]\npatterns = ['ACME-\\d+']")
        machine.status()
        yield machine


def test_the_example_gets_one_reminder_and_ends_by_itself(machine):
    example = str(Path(__file__).parents[2] / "examples/train.py")
    done = machine.call("run", "--", sys.executable, example, "--pause", "0.02")
    assert (done.returncode, done.stderr.count("[runtend] reminder")) == (0, 1)
    assert "loss=nan" in done.stderr


def test_a_reminder_comes_while_the_job_runs_and_status_tells_the_story(machine):
    run = machine.train("--purpose", "a [bold]fine[/] run")
    run.tell("nan")
    assert "was running when this was written" in run.expect("[runtend] reminder")
    machine.watch_when(run.watch, lambda s: s["checks"] and s["messages"][0]["receipt"] == "delivered")  # To a file.
    detail = machine.call("status", run.watch).stdout
    for words in ("stdout: ok", "act", "trouble", "remind:", "loss=nan", "0 consecutive", "next check", "delivered"):
        assert words in detail
    assert "a [bold]fine[/] run" in machine.call("status").stdout
    assert run.watch in machine.call("status", machine.status(run.watch)["session"]).stdout
    assert run.finish() == 0


def test_a_job_killed_without_a_word_gets_one_reminder(machine):
    run = machine.train()
    os.kill(machine.watch_when(run.watch, lambda s: s["tail"])["pid"], signal.SIGKILL)
    assert run.finish() == -signal.SIGKILL
    assert (run.stderr.count("[runtend] reminder"), "killed by SIGKILL" in run.stderr) == (1, True)


def ended_as(machine, script):
    run = machine.spawn(["bash", "-c", script, "bash", machine.runtend, "run", "--"])
    run.finish()
    return machine.watch_when(run.watch, lambda s: s["outcome"])


def test_status_tells_a_reader_that_left_from_a_broken_pipe_of_the_jobs_own(machine):
    cut_short = ended_as(machine, """"$@" sh -c 'while echo y; do sleep 0.05; done' | head -1""")
    assert "the reader of its output left" in str(cut_short)
    assert ended_as(machine, """"$@" sh -c 'kill -PIPE $$'""")["outcome"] == "killed"


def test_a_slow_reader_does_not_hide_the_last_line_from_the_watch(machine):
    job = "printf %100000s; sleep 0.2; echo; echo saved; touch written"
    reader = "until [ -e written ]; do sleep 0.05; done; sleep 0.6; cat"
    assert ended_as(machine, f""""$@" sh -c '{job}' | ({reader})""")["tail"][-1] == "saved"


def test_exit_0_without_the_success_pattern_is_unconfirmed(machine):
    assert "ended, unconfirmed" in machine.call("run", "--success", "^saved", "--", "echo", "not saved").stderr
    assert "[runtend]" not in machine.call("run", "--success", "^saved", "--", "printf", "saved").stderr


def test_watch_reports_a_processs_end_once_though_a_waiter_survives(machine):
    job = machine.spawn(["cat"])
    log = machine.folder / "existing.log"
    waiter = machine.spawn(["cat"])
    log.write_text("epoch 1 done\n")
    watch = machine.start("watch", "--log", "existing.log", "--pid", str(job.process.pid))
    machine.watch_when(watch.watch, lambda s: s["health"] == "ok")
    job.process.kill()  # It stays a zombie, which is not a job either.
    assert watch.finish() == 0
    assert (watch.stderr.count("[runtend] reminder"), "exit status unknown" in watch.stderr) == (1, True)
    assert waiter.process.poll() is None


def test_a_killed_link_does_not_leave_its_watch_green(machine):
    run = machine.train()
    machine.watch_when(run.watch, lambda s: s["health"] == "ok")
    run.kill()
    machine.watch_when(run.watch, lambda s: s["outcome"] == "abandoned")


def test_an_unknown_session_gets_a_warning_and_the_deployments_mode(machine):
    run = machine.train("--session", "elsewhere")
    run.expect("knows no session elsewhere")
    run.tell("nan")
    assert machine.watch_when(run.watch, lambda s: s["messages"])["messages"][0]["receipt"] == "observed"
    assert (run.finish(), "[runtend] reminder" in run.stderr) == (0, False)


def test_secrets_reach_neither_redis_nor_any_file(machine):
    job = """
    import sys
    print("-----BEGIN PRIVATE KEY-----", "SECRET" + "keybody", "-----END PRIVATE KEY-----", sep="\\n")
    print("using sk-" + "SECRET", end="")
    input()
    print("half0123456789abcdef", "loss=nan\\n" * 3)
    input()
    """
    arguments = ["DEPLOY_TOKEN=SECRETarg", "https://me:SECRETurl@example.com"]
    run = machine.start("run", "--purpose", "for ACME-31337", "--", *python(job), *arguments)
    machine.watch_when(run.watch, lambda s: any("using" in line for line in s["tail"]))
    run.tell("")
    machine.watch_when(run.watch, lambda s: s["checks"] and s["incidents"])
    eventually(lambda: run.watch in (machine.home / "checks.jsonl").read_text())
    stored = machine.stored()
    assert b"loss=nan" in stored
    for secret in (b"SECRETkeybody", b"sk-SECRET", b"SECRETarg", b"SECRETurl", b"ACME-31337"):
        assert secret not in stored
    run.kill()


def test_a_gigabyte_of_output_stays_within_bounds_and_blinds_nobody(machine):
    flood = """
    import sys
    block = b"".join(b"item %6d " % n + b"." * 87 + b"\\n" for n in range(10_000))
    for _ in range(1000):
        sys.stdout.buffer.write(block)
    print("OSError: [Errno 28] No space left on device")
    input()
    """
    run = machine.spawn(["sh", "-c", 'exec "$@" >/dev/null', "sh", machine.runtend, "run", "--", *python(flood)])
    neighbour = machine.train()
    neighbour.tell("nan")
    neighbour.expect("[runtend] reminder")
    run.expect("No space left")
    relay = psutil.Process(run.process.pid)
    assert max(process.memory_info().rss for process in [relay, *relay.children()]) < 150e6
    assert machine.status(run.watch)["skipped_bytes"] > 900e6
    run.kill()
    neighbour.finish()


def test_a_teammate_with_a_token_is_served_and_kept_apart(machine, tmp_path):
    token = machine.call("token", "create", "bob").stdout
    assert token.count("\n") == 1
    assert "bob" in machine.call("token", "list").stdout
    with Machine(tmp_path) as laptop:
        laptop.env |= {"RUNTEND_URL": machine.local.running().url, "RUNTEND_TOKEN": token}
        run = laptop.train()
        run.tell("nan")
        run.expect("[runtend] reminder")
        assert [watch["id"] for watch in laptop.status()["watches"]] == [run.watch]
        assert machine.call("status", run.watch).returncode == 1
        machine.call("token", "revoke", "bob")
        run.expect("revoked")
        assert (run.finish(), laptop.local.record()) == (0, None)


def is_taken_for_a_service(machine, watch):
    return "It is a service" in machine.watch_when(watch, lambda s: s["checks"])["checks"][0]["evidence"]


@pytest.mark.parametrize(("options", "service"), [([], True), (["--no-service"], False)])
def test_a_person_can_say_that_a_command_is_no_service(machine, options, service):
    (machine.folder / "full.log").write_text("No space left on device\n")
    run = machine.start("run", *options, "--", "tail", "-f", "full.log")
    assert is_taken_for_a_service(machine, run.watch) == service
    run.kill()


@pytest.mark.parametrize(("said", "service"), [({}, True), ({"service": False}, False)])
def test_an_agent_can_say_that_a_command_is_no_service(machine, said, service):
    agent = Agent(machine, sys.executable, f"serving-{service}")
    agent.say("job", job="j1", command="uvicorn app:app", started_at=0)
    answer = agent.call("watch_job", job_id="j1", purpose="check the start-up", **said)
    agent.say("output", job="j1", pieces=[{"source": "stdout", "text": "No space left on device\n"}], next=24)
    assert is_taken_for_a_service(machine, re.search(r"\bw-\w+", answer)[0]) == service
    agent.leave()
