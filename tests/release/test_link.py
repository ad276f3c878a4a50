"""A release's link and commands work against today's monitor."""

import subprocess
from types import SimpleNamespace

import pytest

from tests.release.agent import RELEASES_LINK, Agent, append
from tests.release.surface import probe
from tests.release.use import FAILING_CALL, steps
from tests.support.release import RELEASES, install

pytestmark = pytest.mark.xdist_group("release-today")


@pytest.fixture(scope="module", params=RELEASES)
def member(request, today, tmp_path_factory):
    """A team's member, who has not upgraded."""
    folder = tmp_path_factory.mktemp("member")
    release = install(request.param, folder / "release")
    token = today.call("POST", "/v1/tokens", {"name": f"on-{request.param}"})["token"]
    with release.machine(folder) as machine:
        machine.env |= {"RUNTEND_URL": today.url, "RUNTEND_TOKEN": token, "NO_PROXY": "127.0.0.1"}
        yield SimpleNamespace(machine=machine, release=release)


def test_the_releases_python_finds_none_of_todays_code(member):
    for name in ("runtend", "runtend.tasks", "runtend.workers"):
        finding = f"import {name} as package; print(*package.__path__)"
        found = subprocess.check_output([member.release.python, "-P", "-c", finding], text=True)
        assert found.strip() == str(member.release.site / name.replace(".", "/"))


def test_its_run_is_reminded_and_its_commands_show_that(member):
    job = member.machine.train()
    job.tell("nan")
    job.expect("[runtend] reminder")
    assert job.finish() == 0
    commands = [
        ["status", job.watch],
        ["status"],
        ["mute", "nan_loss"],
        ["mute", "nan_loss", "--off"],
        ["memory", "list"],
    ]
    done = probe(member.machine, member.release.python, commands)["commands"]
    assert [command["stderr"] for command in done if command["status"]] == []
    assert "loss=nan" in done[0]["stdout"]


def test_its_agent_is_reminded_and_steered_and_its_tools_answer(member):
    log = member.machine.folder / "train.log"
    log.touch()
    agent = Agent(member.machine, member.release.python, "agent", link=RELEASES_LINK)
    agent.call("watch_job", purpose="fit the curve", log_paths=[str(log)])
    append(log, steps(0, 10) + steps(10, 8, "nan"))
    assert "step=10 loss=nan" in agent.read("reminder")
    for _ in range(4):
        agent.say("event", event=FAILING_CALL)
    assert "make deploy" in agent.read("steer")
    assert "fit the curve" in agent.call("watch_status")
    assert agent.call("memory_search", query="yaml") != ""
