"""Claude Code and Codex, by what their models are sent."""

import time

import pytest

from tests.support.machine import Machine
from tests.support.terminals import ClaudeCode, Codex
from tests.support.waiting import eventually

pytestmark = pytest.mark.host

HOSTS = [pytest.param(host, id=host.name, marks=pytest.mark.xdist_group(host.name)) for host in (ClaudeCode, Codex)]


@pytest.fixture(scope="module", params=HOSTS)
def installed(request, tmp_path_factory):
    with Machine(tmp_path_factory.mktemp("host")) as machine:
        machine.configure(f"auto_watch.after_s = 1\nlink.exclude = ['{machine.folder}/project/secret']")
        with request.param(machine) as host:
            yield host


@pytest.fixture
def host(installed):
    yield installed
    installed.close_windows()


def only(host, kind):
    if not isinstance(host, kind):
        pytest.skip(f"only for {kind.name}")


def listed(machine):
    status = machine.get("/v1/status")
    return {row["id"] for row in status["watches"] + status["sessions"]}


def test_an_idle_agent_is_woken_once_and_its_neighbour_is_not(host):
    agent = host.session()
    neighbour = host.session()
    neighbour.finish_turn()
    agent.train()
    agent.finish_turn()
    agent.watch_when(lambda watch: watch["health"] == "ok")
    assert not agent.was_called  # A healthy wait costs no turn.
    agent.order.write_text("nan")

    agent.next_request(within_s=5)
    assert len(agent.heard("reminder")) == 1
    assert not any(
        "loss=nan" in str(item) for item in agent.request.body.get("input", ()) if item.get("role") == "user"
    )
    eventually(lambda: agent.receipts() == ["seen"])
    agent.bash("true")
    assert len(agent.heard("reminder")) == 1
    assert not neighbour.was_called
    neighbour.prompt("anything new")
    assert neighbour.heard("reminder") == []


def test_a_reminder_releases_a_wait_and_the_job_goes_on(host):
    agent = host.session()
    job = agent.train()
    assert "first check" in agent.call("watch_job", job_id=job, purpose="train the model")
    agent.wait_for(job)
    agent.order.write_text("nan")
    agent.next_request()
    assert len(agent.heard("reminder")) == 1
    assert "trouble" in agent.call("watch_status", job_id=job)
    lines = agent.watch_when(bool)["sources"][0]["lines"]
    agent.watch_when(lambda watch: watch["sources"][0]["lines"] > lines)


def test_three_like_failures_bring_one_steer_and_their_fix_is_remembered(host):
    agent = host.session()
    for _ in range(3):
        agent.bash("python3 -B -c 'import shop'")
    eventually(lambda: agent.status().get("pending"))
    assert agent.status()["messages"][0]["receipt"] == "queued"
    assert len(agent.hear("steer", "sleep 0")) == 1  # A success would end the streak, and a wait does not.
    eventually(lambda: agent.status()["messages"][0]["receipt"] == "seen")
    assert "exit_codes" not in agent.status()["supervision"]["unavailable"]

    agent.bash("touch shop.py")
    agent.bash("python3 -B -c 'import shop'")
    eventually(lambda: len(agent.status()["supervision"]["steps"]) == 5)
    assert "stored: 1" in agent.call("memory_harvest")
    assert "touch shop.py" in agent.call("memory_search", query="No module named shop")
    assert len(agent.heard("steer")) == 1
    (log,) = host.home.rglob(f"*{agent.id}.jsonl")
    assert "failure_streak" in host.machine.call("replay", "session", log).stdout


def test_after_clear_a_tool_call_is_the_new_sessions(host):
    before = host.session()
    after = before.clear()
    assert after.id in after.call("observer_status")


def test_after_clear_a_watch_carries_on_in_the_new_session(host):
    only(host, ClaudeCode)
    before = host.session()
    before.call("watch_job", job_id=before.train(), purpose="the big run")
    after = before.clear()
    after.finish_turn()
    assert after.watch_when(bool)["purpose"] == "the big run"
    before.order.write_text("nan")
    after.next_request()
    assert len(after.heard("reminder")) == 1


def test_nothing_is_sent_of_a_command_in_an_excluded_folder(host):
    agent = host.session()
    secret = host.project / "secret"
    secret.mkdir()
    if isinstance(host, Codex):
        agent.call("exec_command", cmd="echo private", workdir=str(secret))
    else:
        for command in ("cd secret", "echo private", "cd .."):
            agent.bash(command)
    agent.bash("echo public")
    eventually(lambda: "public" in str(agent.status()))
    assert "private" not in str(agent.status())


def test_a_session_that_its_user_has_quit_is_not_woken(host):
    agent = host.session()
    log = host.project / "quit.log"
    agent.call("watch_job", purpose="train", log_paths=[str(log)])
    agent.finish_turn()
    host.tmux("kill-session", "-t", agent.window)
    log.write_text("OSError: No space left on device\n")
    eventually(lambda: agent.status()["supervision"]["state"] == "ended")  # Codex itself would wait a minute.
    other = host.session()
    other.bash("true")
    assert not agent.was_called


def test_a_terminal_with_runtend_disabled_is_left_alone(host):
    watched = host.session()  # So that Codex's daemon was started without the variable.
    host.close_windows()
    agent = host.session(RUNTEND_DISABLE="true")
    agent.bash("true")
    assert watched.status()
    assert not agent.status_if_known()


def test_a_resumed_session_stays_ended_until_its_user_speaks(host):
    only(host, ClaudeCode)
    agent = host.session()
    agent.finish_turn()
    eventually(lambda: (agent.status()["activity"] or {}).get("finished"))  # It is also idle before its first turn.
    host.close_windows()
    eventually(lambda: agent.status()["supervision"]["state"] == "ended")
    agent.window = host.open_window("--resume", agent.id)
    host.session().finish_turn()  # A whole turn elsewhere has reached the monitor since.
    assert agent.status()["supervision"]["state"] == "ended"
    agent.prompt("go on")
    eventually(lambda: agent.status()["supervision"]["state"] != "ended")


def test_a_subagent_does_not_take_its_parents_steer(host):
    only(host, ClaudeCode)
    parent = host.session()
    child = parent.start_subagent()
    for name in "abc":
        parent.bash(f"cat nothing.txt # {name}")
    eventually(lambda: parent.has_waiting("steer"))
    child.bash("sleep 0")
    parent.bash("sleep 0")
    assert (len(child.heard("steer")), len(parent.heard("steer"))) == (0, 1)


def test_a_permission_prompt_stays_the_users(host):
    agent = host.session(*host.asking)
    log = host.project / "asked.log"
    agent.call("watch_job", purpose="train", log_paths=[str(log)])
    agent.ask_to_run("mkdir asked; sleep 600")
    host.until(lambda: "Yes" in host.screen(agent.window))
    log.write_text("OSError: No space left on device\n")
    eventually(lambda: agent.receipts() == ["delivered"])
    # Longer than the mod lets a command hold a reminder back.
    agent.watch_when(lambda watch: time.time() > watch["messages"][0]["at"] + 4)
    assert "Yes" in host.screen(agent.window)
    assert not agent.was_called
    assert not (host.project / "asked").exists()

    host.tmux("send-keys", "-t", agent.window, "Enter")
    agent.next_request()
    assert (host.project / "asked").exists()
    assert len(agent.heard("reminder")) == 1


def test_with_no_daemon_a_log_is_watched_and_its_text_is_not_the_users(host):
    only(host, Codex)
    agent = host.session("--no-daemon")
    log = host.project / "alone.log"
    agent.call("watch_job", purpose="train", log_paths=[str(log)])
    agent.finish_turn()
    log.write_text("OSError: No space left on device\n")
    agent.next_request()
    assert [item["role"] for item in agent.request.body["input"] if "No space left" in str(item)] == ["developer"]


def test_code_mode_has_exit_codes_too(host):
    only(host, Codex)
    agent = host.session("--model", "gpt-6.2-sol")
    for name in "abc":
        agent.call("exec", code=f"text(await tools.exec_command({{cmd: 'cat nothing.txt # {name}'}}))")
    assert eventually(agent.causes)[0] == "failure_streak"


def test_doctor_and_then_uninstall(host):
    host.session().finish_turn()
    before = listed(host.machine)
    said = host.machine.call("doctor").stdout
    assert f"ok    {host.name}: in " in said, said
    assert listed(host.machine) <= before
    assert host.machine.call("uninstall", host.name).returncode == 0
    eventually(lambda: not host.sidecars())
    if isinstance(host, Codex):
        settings = (host.home / "config.toml").read_text()
    else:
        settings = (host.home / "settings.json").read_text()
    assert '"runtend@runtend"' not in settings
    assert "Bash" in settings or "scripted" in settings


@pytest.mark.parametrize("kind", [ClaudeCode, Codex])
def test_with_the_package_removed_the_host_works_on(machine, kind):
    with kind(machine) as host:
        for file in host.home.rglob(".mcp.json"):
            file.write_text(file.read_text().replace("runtend.hosts.sidecar", "removed_package"))
        agent = host.session()
        assert "42" in agent.bash("echo $((6 * 7))")
        assert "No such file" in agent.bash("cat nothing.txt")
        assert not agent.status_if_known()


def test_a_first_turn_that_began_before_the_sidecar_is_watched(machine):
    machine.configure("auto_watch.after_s = 1")
    with ClaudeCode(machine) as host:
        gate = machine.folder / "gate"
        host.hold_sidecars_until(gate)
        agent = host.session()
        agent.wait_for(agent.train())  # No hook of ours runs from here on.
        assert "not connected" in host.screen(agent.window)
        gate.touch()
        agent.watch_when(lambda watch: watch["health"] == "ok")
        agent.order.write_text("nan")
        agent.next_request()
        assert len(agent.heard("reminder")) == 1


@pytest.mark.parametrize("kind", [ClaudeCode, Codex])
def test_auto_stop(machine, judge, kind):
    judge.says("stop", score=0.95)
    machine.configure(
        f"""
        watch = {{ first_check_s = 1, allow_auto_stop = true }}
        judge = {{ provider = "jev", base_url = "{judge.url}", api_key = "a-test-key" }}
        """
    )
    with kind(machine) as host:
        agent = host.session()
        agent.call("watch_job", job_id=agent.train(), purpose="train", allow_stop=True)
        agent.say("I will wait")
        agent.watch_when(lambda watch: watch["outcome"] == "stopped")
        agent.next_request()
        assert len(agent.hear("stop")) == 1  # Claude Code's notice may come first.
        eventually(lambda: agent.receipts() == ["seen"])
        assert not [process for process in host.processes() if "train.py" in process.cmdline()]
