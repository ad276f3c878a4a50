"""Modes, reloads, restarts and failures of ours, in the real DSH."""

import socket

import pytest

from tests.support.dsh import DSH, Dsh
from tests.support.programs import require
from tests.support.waiting import eventually

pytestmark = [pytest.mark.slow, pytest.mark.host]


def test_observe_mode_sends_no_reminder_and_says_so(machine):
    with Dsh(machine, mode="observe") as dsh:
        agent = dsh.session()
        job = agent.train()
        assert "NO reminder will come" in agent.call("watch_job", job_id=job, purpose="train")
        agent.order.write_text("nan")
        agent.watch_when(lambda watch: watch["messages"])
        assert "reminder, observed, not sent: the loss has turned nan" in agent.call("watch_status", job_id=job)
        assert agent.heard() == []


def test_jobs_only_watches_jobs_and_sends_none_of_the_session(machine):
    machine.configure("link.jobs_only = true")
    with Dsh(machine) as dsh:
        agent = dsh.session()
        agent.bash("echo not for the monitor")
        agent.call("watch_job", job_id=agent.train(), purpose="train")
        agent.order.write_text("nan")
        agent.hear("reminder")
        assert agent.status()["supervision"] is None
        stored = machine.stored()
        assert (b"loss=nan" in stored, b"not for the monitor" in stored) == (True, False)


def test_a_watch_outlives_a_killed_link_and_a_reload_and_uninstall_ends_no_job(machine):
    with Dsh(machine) as dsh:
        agent = dsh.session()
        job = agent.train()
        agent.call("watch_job", job_id=job, purpose="train")
        agent.finish_turn()
        agent.watch_when(lambda watch: watch["health"] == "ok")

        (link,) = dsh.links()
        link.kill()
        eventually(lambda: dsh.links() - {link})
        dsh.reload()
        agent.order.write_text("nan")
        agent.next_request()
        assert len(agent.heard("reminder")) == 1
        assert len(agent.status()["watches"]) == 1

        assert machine.call("uninstall", "dsh").returncode == 0
        eventually(lambda: not dsh.links())
        assert not machine.local.running()
        assert agent.job_status(job) == "running"
        assert "still here" in agent.bash("echo still here")


def test_a_resumed_session_hears_what_happened_while_dsh_was_down(machine):
    with Dsh(machine) as dsh:
        agent = dsh.session()
        log = dsh.project / "train.log"
        log.write_text("starting\n")
        agent.call("watch_job", purpose="train", log_paths=[str(log)])
        agent.watch_when(lambda watch: watch["tail"])
        agent.call("watch_job", job_id=agent.train(), purpose="ends with DSH")
        agent.finish_turn()
        dsh.running.process.terminate()
        dsh.running.process.wait()
        eventually(lambda: [watch["purpose"] for watch in agent.status()["watches"] if watch["outcome"]])

        log.write_text("starting\nOSError: [Errno 28] No space left on device\n")
        dsh.start()
        dsh.run("await ctx.sessionController.resolveAgent(given.id)", id=agent.id)
        agent.next_request()
        eventually(lambda: "No space left" in "".join(agent.heard("reminder")) or not agent.bash("true"))
        assert agent.watch_when(bool)["sources"][0]["lines"] == 2


def test_auto_stop_goes_through_dshs_job_api(machine, judge):
    judge.says("stop", score=0.95)
    machine.configure(
        f"""
        watch = {{ first_check_s = 1, allow_auto_stop = true }}
        judge = {{ provider = "jev", base_url = "{judge.url}", api_key = "a-test-key" }}
        """
    )
    with Dsh(machine) as dsh:
        agent = dsh.session()
        job = agent.train()
        agent.call("watch_job", job_id=job, purpose="train", allow_stop=True)
        agent.finish_turn()
        agent.next_request()
        assert agent.job_status(job) == "killed"
        assert "[runtend] stop" in "".join(agent.said)
        watch = agent.watch_when(lambda watch: watch["outcome"])
        assert (watch["outcome"], [message["receipt"] for message in watch["messages"]]) == ("stopped", ["seen"])


def test_a_link_that_cannot_start_is_told_once_and_dsh_works_on(machine):
    dsh = Dsh(machine)
    machine.configure("no such setting")
    with dsh:
        agent = dsh.session()
        (notice,) = agent.hear("notice")
        assert "monitoring is lost" in notice
        assert "not valid TOML" in notice
        assert "MONITOR_UNAVAILABLE" in agent.call("watch_status")
        machine.configure("")
        eventually(lambda: agent.bash("true") and "monitoring is back" in agent.heard()[-1])
        assert len(agent.heard()) == 2


def test_a_monitor_that_hangs_holds_no_tool_up(machine):
    with socket.create_server(("127.0.0.1", 0)) as deaf:
        env = {"RUNTEND_URL": f"http://127.0.0.1:{deaf.getsockname()[1]}", "RUNTEND_TOKEN": "a-token"}
        with Dsh(machine, env=env) as dsh:
            agent = dsh.session()
            job = agent.train()
            assert "has not answered yet" in agent.call("watch_job", job_id=job, purpose="train")
            assert "fine" in agent.bash("echo fine")
            assert "runtend" not in dsh.running.stderr


def test_doctor_proves_that_a_reminder_reaches_the_model(machine):
    require(DSH, "DSH")
    machine.env |= {"DSH_HOME": str(machine.folder / "dsh"), "DSH_PERMISSION_MODE": "danger-full-access"}
    machine.call("install", "dsh")
    assert "a reminder reached a scripted model" in machine.call("doctor").stdout
    status = machine.get("/v1/status")
    assert status["watches"] == status["sessions"] == []
    (machine.folder / "dsh/runtend-plugin/index.js").write_text("")
    assert "run `runtend install dsh` again" in machine.call("doctor").stdout
