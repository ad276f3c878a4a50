"""An agent on each real host waits for a job, and its model is called only when there is news."""

import shlex
import sys

import psutil
import pytest

from tests.support.dsh import Dsh
from tests.support.escapes import Strays
from tests.support.machine import Machine
from tests.support.obedient_job import ObedientJob, job_started_by
from tests.support.terminals import ClaudeCode, Codex
from tests.support.waiting import eventually

pytestmark = [pytest.mark.host, pytest.mark.slow]

SERVER = "import sys, time; print(f'ready-{sys.argv[1]}'); time.sleep(120)"
HOSTS = [pytest.param(host, marks=pytest.mark.xdist_group(host.__name__)) for host in (ClaudeCode, Codex, Dsh)]


@pytest.fixture(scope="module", params=HOSTS)
def installed(request, tmp_path_factory):
    """The mode is `observe`, in which an agent hears only of what it has asked for."""
    with Machine(tmp_path_factory.mktemp("host")) as machine, request.param(machine, mode="observe") as host:
        yield host


@pytest.fixture
def agent(installed):
    yield installed.session()
    if not isinstance(installed, Dsh):
        installed.close_windows()


def sleep_through_some_work(agent):
    agent.finish_turn()
    lines = agent.watch_when(lambda watch: watch["sources"])["sources"][0]["lines"]
    agent.watch_when(lambda watch: watch["sources"][0]["lines"] > lines + 10)
    assert not agent.was_called


def wake_and_read(agent):
    """Return the conversation once our message is in it. A host's own word of a job's end may come just before."""
    agent.next_request()
    agent.hear("reminder", "sleep 0")
    return agent.request.conversation


def receipts(agent):
    return [message["receipt"] for message in agent.watch_when(bool)["messages"]]


def test_an_agent_that_waits_for_a_line_is_woken_by_it_once_and_may_wait_again(agent):
    job = ObedientJob(agent)
    answer = agent.call("watch_job", job_id=job.id, purpose="tell me when epoch 3 ends")  # There is no judge.
    assert all(words in answer for words in ("NOT checked", "until"))
    assert "no need to poll" not in answer
    assert "not a usable regular expression" in agent.call("watch_job", job_id=job.id, until="epoch (3")

    assert "no need to poll" in agent.call("watch_job", job_id=job.id, until=r"epoch 3 (done|ends)")
    job.order("print('epoch 2 done')")
    sleep_through_some_work(agent)

    job.order("print('epoch 3 done, acc=0.91'); print('epoch 3 ends')")
    agent.next_request()
    assert len(agent.heard("reminder")) == 1
    assert "epoch 3 done, acc=0.91" in agent.request.conversation
    eventually(lambda: receipts(agent) == ["seen"])

    assert "has appeared" in agent.call("watch_job", job_id=job.id, until="epoch 2")  # It came before the call.
    agent.call("watch_job", job_id=job.id, ready=True)
    sleep_through_some_work(agent)
    job.order("server = socket.create_server(('127.0.0.1', 0))")
    agent.next_request()
    assert "it listens on 127.0.0.1:" in agent.request.conversation
    eventually(lambda: receipts(agent) == ["seen"] * 3)

    heard = len(agent.heard("reminder"))
    sleep_through_some_work(agent)
    job.order("sys.exit()")
    agent.next_request()  # Claude Code and DSH wake an agent themselves, and so must not be doubled.
    watch = agent.watch_when(lambda watch: watch["outcome"])
    assert len(watch["messages"]) - 3 == len(agent.heard("reminder")) - heard == int(isinstance(agent.host, Codex))


def test_an_agent_that_waits_for_a_server_hears_of_its_crash_instead(agent):
    job = ObedientJob(agent)
    agent.call("watch_job", job_id=job.id, ready=True)
    sleep_through_some_work(agent)

    job.order("os.environ['SHOP_' + 'DATABASE']")
    conversation = wake_and_read(agent)
    assert len(agent.heard("reminder")) == 1
    assert "ends the wait for the job to listen on a port" in conversation
    assert "KeyError: 'SHOP_DATABASE'" in conversation
    eventually(lambda: receipts(agent) == ["seen"])


def test_a_job_that_has_crashed_before_the_call_is_answered_with_its_error(agent):
    job = ObedientJob(agent)
    job.order("os.environ['SHOP_' + 'DATABASE']")
    eventually(lambda: not psutil.pid_exists(job.pid))
    agent.call("watch_job", job_id=job.id, ready=True)
    if "ends the wait" not in agent.result:  # A slow monitor sends it after the call has returned.
        agent.hear("reminder", "sleep 0")
    assert "KeyError: 'SHOP_DATABASE'" in agent.request.conversation
    again = agent.call("watch_job", job_id=job.id, until="listening")
    assert all(words in again for words in ("already ended", "No line", "exit status 1"))


def test_a_wait_counts_no_line_of_a_servers_last_run_and_lasts_through_clear(machine):
    """Of the hosts, Claude Code is the last to tell of a command."""

    def wait(**job):
        answer = agent.call("watch_job", until="^ready", **job)
        assert "NOT count" not in answer
        if "has appeared" in answer:
            return answer
        agent.finish_turn()
        agent.next_request()
        return agent.request.conversation.rpartition("[runtend] reminder")[2]

    with ClaudeCode(machine, mode="observe") as host, Strays(host.project):
        log = host.project / "dev.log"
        (host.project / "serve.py").write_text(SERVER)
        server = f"{shlex.quote(sys.executable)} -u serve.py"
        agent = host.session()
        for run, redirect in ((1, ">"), (2, ">>")):
            agent.bash(f"nohup {server} {run} {redirect} dev.log 2>&1 & sleep 0.3")
            assert f"ready-{run}" in wait(log_paths=[str(log)])
        assert len(agent.status()["watches"]) == 2  # To name a job's log starts no second watch of it.

        job = job_started_by(agent, f"{server} 3 >> dev.log 2>&1")
        eventually(lambda: "ready-3" in log.read_text())
        assert "ready-3" in wait(job_id=job)

        agent.call("watch_job", job_id=job, until="^reloaded")
        agent = agent.clear()
        agent.finish_turn()
        with log.open("a") as file:
            file.write("reloaded in 3 ms\n")
        assert "/^reloaded/ has appeared" in agent.next_request().conversation


def test_a_wait_outlasts_its_link_and_its_monitor(machine):
    with Dsh(machine, mode="observe") as dsh:
        agent = dsh.session()
        job = ObedientJob(agent)
        agent.call("watch_job", job_id=job.id, until="epoch 3")
        sleep_through_some_work(agent)

        (link,) = dsh.links()
        link.kill()
        machine.local.stop()
        job.order("print('epoch 3 done')")
        machine.status()
        agent.next_request()
        assert "epoch 3 done" in agent.heard("reminder")[0]
        eventually(lambda: receipts(agent) == ["seen"])


def test_codex_is_woken_for_the_end_of_a_job_that_it_left_and_not_of_one_that_it_polls(machine):
    machine.configure("auto_watch.after_s = 1")
    with Codex(machine) as host:
        agent = host.session()
        polled = ObedientJob(agent)
        agent.wait_for(polled.id)
        agent.watch_when(lambda watch: watch["foreground"])
        polled.order("sys.exit()")
        agent.next_request()
        assert agent.watch_when(lambda watch: watch["outcome"])["messages"] == []

        left = ObedientJob(agent)
        agent.finish_turn()
        eventually(lambda: len(agent.status()["watches"]) == 2)
        left.order("sys.exit('no such table: orders')")
        agent.next_request()
        assert len(agent.heard("reminder")) == 1
        assert "failed with exit status 1" in agent.request.conversation
