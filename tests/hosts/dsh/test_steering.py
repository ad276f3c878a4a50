import json

import pytest

from tests.support.waiting import eventually

pytestmark = [pytest.mark.slow, pytest.mark.host, pytest.mark.xdist_group("dsh-steering")]


def steers(agent):
    return [(message["cause"], message["receipt"]) for message in agent.status()["messages"]]


def test_one_obstacle_in_four_wordings_brings_one_steer_and_replay_agrees(dsh):
    agent = dsh.session()
    for command in ("cat settings.yml", "head -5 ./settings.yml", "ls -l $PWD/settings.yml", "wc settings.yml"):
        agent.bash(command)
    eventually(lambda: steers(agent) == [("failure_streak", "delivered")])
    agent.bash("sleep 0")
    (steer,) = agent.heard("steer")
    assert "No such file" in steer
    eventually(lambda: "steers left  3" in agent.call("observer_status"))
    agent.finish_turn()

    (log,) = dsh.home.glob(f"sessions/*/{agent.id}/*.zstd")
    replayed = eventually(lambda: dsh.machine.call("replay", "session", log, "--json").stdout)
    assert json.loads(replayed)["cause"] == "failure_streak"


def test_a_stalled_list_wakes_nobody_and_goes_with_the_next_turn(dsh):
    agent = dsh.session()
    agent.call("todo_write", todos=[{"content": "write the parser", "status": "in_progress"}])
    for _ in range(4):
        agent.finish_turn()
        agent.prompt("go on")
    agent.finish_turn()
    eventually(lambda: steers(agent) == [("stalled_list", "delivered")])
    assert agent.idle
    agent.prompt("go on")
    assert "write the parser" in agent.heard("steer")[0]


def test_a_red_green_cycle_brings_none(dsh):
    agent = dsh.session()
    for answer in range(6):
        agent.bash(f"echo 'answer = {answer}' > cycle.py")
        agent.bash("python3 -B -c 'from cycle import answer; assert answer == 5, answer'")
    eventually(lambda: agent.status()["supervision"]["events"] == 13)
    assert steers(agent) == []


def test_the_mute_command(dsh):
    agent = dsh.session()
    eventually(agent.status_if_known)
    assert f"everything in {agent.id}" in dsh.machine.call("mute", agent.id, "--for", "10m").stdout
    assert dsh.machine.call("mute", agent.id, "--off").stdout == "Nothing is muted.\n"
