"""Hatching and memory, in the real DSH."""

import json
import re

import pytest

from tests.support.dsh import Agent
from tests.support.waiting import eventually

pytestmark = [pytest.mark.slow, pytest.mark.host, pytest.mark.xdist_group("dsh-hatching")]

SETTINGS = "hatch = { max_depth = 1, max_children = 2 }"


def hatch(parent, **arguments):
    result = parent.call("spawn_session", **{"cwd": str(parent.dsh.project), "prompt": "begin"} | arguments)
    child = Agent(parent.dsh, re.search(r"session-[\w-]+", result)[0])
    child.next_request()
    return child


def sessions(dsh):
    return dsh.run("return ctx.agents.list().map((agent) => agent.id)")


def test_a_child_gets_its_items_in_order_and_its_parents_model_preset_and_permission(dsh):
    parent = dsh.session(preset="cordis")
    parent.finish_turn()
    dsh.run(
        """const {session} = ctx.agents.get(given.sessionId);
        ctx.get('permissionPresets').set(session, 'read-only');
        await ctx.sessionController.selectModel({...given, provider: session.requestHeader().config.provider})""",
        sessionId=parent.id,
        model="deepseek-v4-pro",
    )
    parent.prompt("hatch it")
    (dsh.project / "part").mkdir()
    child = hatch(parent, cwd=str(dsh.project / "part"), items=["first", "second", "third"])

    assert [text for text in child.said if len(text) < 9] == ["first", "second", "third", "begin"]
    assert child.request.body["model"] == parent.request.body["model"] == "deepseek-v4-pro"
    assert child.tools == parent.tools
    child.call("write", file_path="new.txt", content="x")
    assert not (dsh.project / "part/new.txt").exists()
    workspaces = dsh.run("return ctx.get('workspaceRegistry').list().map((w) => [w.path, w.sessionIds])")
    assert [str(dsh.project / "part"), [child.id]] in workspaces
    assert "HATCH_TOO_DEEP" in child.call("spawn_session", cwd=str(dsh.project / "part"), prompt="go")

    dsh.reload()
    child.call("todo_write", todos=[{"content": "the work", "status": "completed"}])
    eventually(lambda: parent.status()["pending"])
    assert child.id in parent.call("observer_status")
    eventually(lambda: parent.call("watch_status") and "has finished its TODO list" in "".join(parent.heard("notice")))


def test_no_refusal_leaves_a_session(dsh):
    parent = dsh.session()
    (dsh.project / "way-out").symlink_to("/usr")
    before = sessions(dsh)
    refusals = {
        "CWD_REQUIRED": {},
        "CWD_NOT_ABSOLUTE": {"cwd": "part"},
        "CWD_NOT_FOUND": {"cwd": str(dsh.project / "train.py")},
        "CWD_NOT_ALLOWED": {"cwd": str(dsh.project / "way-out")},
    }
    for name, arguments in refusals.items():
        assert name in parent.call("spawn_session", prompt="go", **arguments)
    assert sessions(dsh) == before


def test_a_profile_that_cannot_hatch_says_so(dsh):
    parent = dsh.session()
    before = sessions(dsh)
    dsh.run("process.argv.push('--profile=headless')")
    answer = parent.call("spawn_session", cwd=str(dsh.project), prompt="go")
    dsh.run("process.argv.pop()")
    assert "HATCH_UNSUPPORTED" in answer
    assert sessions(dsh) == before


def test_a_late_failure_rolls_back_and_a_repeated_call_makes_one_session(dsh):
    parent = dsh.session()
    before = sessions(dsh)
    dsh.run("ctx.get('workspaceRegistry').create = async () => { throw new Error('no room') }")
    assert "at the workspace stage" in parent.call("spawn_session", cwd=str(dsh.project), prompt="go")
    dsh.run("delete ctx.get('workspaceRegistry').create")
    assert sessions(dsh) == before

    answers = dsh.run(
        """const exec = {agent: ctx.agents.get(given.id), callId: 'once'};
        const call = () => ctx.tools.get('spawn_session').execute({cwd: given.cwd, prompt: 'go'}, exec);
        return [...await Promise.all([call(), call()]), await call()]""",
        id=parent.id,
        cwd=str(dsh.project),
    )
    assert (len(set(answers)), len(sessions(dsh))) == (1, len(before) + 1)
    assert "bash" in hatch(parent, inherit=False).tools
    assert "HATCH_TOO_MANY" in parent.call("spawn_session", cwd=str(dsh.project), prompt="go")


def test_one_sessions_fix_reaches_the_next_in_its_steer(dsh):
    def fail(agent):
        for options in ("-B", "-Bu", "-Bs", "-Bq"):
            agent.bash(f"python3 {options} -c 'import shop_config'")

    first = dsh.session()
    fail(first)
    first.bash("echo 'DEBUG = False' > shop_config.py")
    first.bash("python3 -B -c 'import shop_config'")
    assert "stored: 1" in first.call("memory_harvest")
    (dsh.project / "shop_config.py").unlink()

    second = dsh.session()
    fail(second)
    eventually(lambda: [message["receipt"] for message in second.status()["messages"]] == ["delivered"])
    assert "> shop_config.py" in second.call("memory_search", query="No module named shop_config")
    assert "> shop_config.py" in second.heard("steer")[0]

    (lesson,) = map(json.loads, dsh.machine.call("memory", "export").stdout.splitlines())
    assert lesson["id"] in dsh.machine.call("memory", "search", "missing", "module").stdout
    dsh.machine.call("memory", "forget", lesson["id"])
    assert dsh.machine.call("memory", "list", "--json").stdout == "[]\n"
