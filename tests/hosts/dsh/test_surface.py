"""The tool surface, from the requests that the real DSH sends its model."""

import json
import shutil
from contextlib import contextmanager

import httpx
import pytest

from tests.support.dsh import Agent
from tests.support.programs import require
from tests.support.waiting import eventually

pytestmark = [pytest.mark.slow, pytest.mark.host, pytest.mark.xdist_group("dsh-surface")]

SETTINGS = "surface.enabled = true\nauto_watch.after_s = 1"
FIRST = ["bash", "read_image", "working_directory"]


@pytest.fixture(scope="module", autouse=True)
def _project(dsh):
    (dsh.project / "AGENTS.md").write_text("Always be brief.")
    (dsh.project / ".git").mkdir()  # Or DSH looks for skills beside any that a folder above has.
    skill = dsh.project / ".dsh/skills/greet/SKILL.md"
    skill.parent.mkdir(parents=True)
    skill.write_text("---\nname: greet\ndescription: Welcomes people\n---\nSay ahoy.")
    wait_for_plans(dsh)


def wait_for_plans(dsh):
    """A link that is slow to start leaves a request with the full surface."""
    eventually(lambda: dsh.session().tools == FIRST)


@contextmanager
def settings(dsh, **changes):
    """Change settings as the settings page does, and wait until the link has them."""
    record = dsh.machine.local.running()
    cache = next(dsh.machine.home.glob("machines/*/spool-local")) / "surface.json"

    def change(values):
        values = {f"surface.{name}": value for name, value in values.items()}
        headers = {"Authorization": f"Bearer {record.token}"}
        httpx.patch(f"{record.url}/v1/settings", json=values, headers=headers, verify=False).raise_for_status()
        wanted = {name for name, value in values.items() if value is not None}
        eventually(lambda: cache.exists() and json.loads(cache.read_text())["changes"].keys() == wanted)

    change(changes)
    try:
        yield
    finally:
        change(dict.fromkeys(changes))
        wait_for_plans(dsh)


def visible(agent):
    return {name: part for name, part in agent.request.body.items() if not name.startswith("dsh_")}


def everything(agent):
    return json.dumps(visible(agent))


@pytest.mark.parametrize("preset", ["standard", "ptc", "cordis"])
def test_request_1_equals_minimals(dsh, preset):
    minimal = dsh.session(preset="minimal")
    assert minimal.tools == FIRST
    assert visible(dsh.session(preset=preset)) == visible(minimal)


def test_every_tool_can_be_found_and_unlocked_and_that_outlasts_a_reload_and_a_compaction(dsh):
    with settings(dsh, enabled=False):
        catalogue = dsh.session().tools
    agent = dsh.session(prompt="some long history " * 3000)
    assert "hello" in agent.call("bash", command="echo hello")
    assert {"watch_job", "dev_tool_search", "skill_load", "job_output"} < set(agent.tools)
    assert "read" not in agent.tools
    for name in catalogue:
        assert f"{name}: " in agent.call("dev_tool_search", query=name)
    assert "web_search" in agent.call("dev_tool_search", query="searching the internet and web")
    agent.call("dev_tool_search", unlock=catalogue)
    assert "Always be brief" in agent.call("read", file_path="AGENTS.md")
    unlocked = agent.tools
    assert set(catalogue) < set(unlocked)

    agent.finish_turn()
    dsh.reload()
    wait_for_plans(dsh)
    dsh.run("await ctx.get('commands').execute(ctx.agents.get(given.id), '/compact', [], signal)", id=agent.id)
    agent.prompt("go on")
    assert agent.tools == unlocked
    assert "DeepSeek Harness" not in json.dumps(agent.request.body["system"])


def test_run_code_unlocks_with_its_section(dsh):
    agent = dsh.session(preset="ptc")
    agent.call("bash", command="true")
    agent.call("dev_tool_search", unlock=["run_code"])
    assert "run_code" in agent.tools
    code = "return await tools.bash({description: 'test', command: 'echo inside'})"
    assert "inside" in agent.call("run_code", description="test", code=code)
    assert "watch_job" in everything(agent)


def test_injections_stay_out_but_skills_can_be_found_and_one_the_user_invokes_stays(dsh):
    agent = dsh.session()
    agent.call("bash", command="true")
    assert not any(text in everything(agent) for text in ("Always be brief", "Welcomes people"))
    assert "greet" in agent.call("skill_search", query="welcome")
    assert "Say ahoy" in agent.call("skill_load", name="greet")
    assert "Say ahoy" in everything(dsh.session(prompt="/greet please"))


def test_a_live_change_caps_the_first_reply_and_brings_injections_back(dsh):
    with settings(dsh, max_tokens=1024, restore_stripped=True, promote_on="tool-call", persona="Be {{plain}}."):
        agent = dsh.session()
        assert (agent.request.body["max_tokens"], agent.request.body["system"]) == (1024, "Be {{plain}}.")
        agent.finish_turn()
        agent.prompt("go on")
        assert agent.tools == FIRST
        assert agent.request.body["max_tokens"] > 1024
        assert "Always be brief" in everything(agent)
    with settings(dsh, enabled=False):
        agent.call("bash", command="true")
        assert "workflow" in agent.tools


def test_plan_mode_keeps_its_section_and_its_way_out(dsh):
    agent = dsh.session()
    agent.finish_turn()
    dsh.run("await ctx.get('commands').execute(ctx.agents.get(given.id), '/plan', [], signal)", id=agent.id)
    agent.prompt("plan it")
    assert "exit_plan_mode" in agent.tools
    assert "plan mode" in everything(agent).lower()


def test_a_subagent_starts_minimal_too(dsh):
    parent = dsh.session()
    parent.call("bash", command="true")
    parent.call("dev_tool_search", unlock=["subagent"])
    known = set(dsh.requests)
    parent.begin("subagent", description="help", prompt="look around")
    child = Agent(dsh, eventually(lambda: set(dsh.requests) - known).pop())
    child.next_request()
    assert child.tools == FIRST


def test_lean_families_alone(dsh):
    with settings(dsh, start_minimal=False, lean=True):
        agent = dsh.session(prompt="use a workflow")
        assert {"read", "workflow"} < set(agent.tools)
        assert not {"get_goal", "subagent"} & set(agent.tools)
        agent.call("get_goal")
        agent.call("subagent", description="help", prompt="look around")
        assert {"create_goal", "subagent_fork", "subagent"} < set(agent.tools)

        coder = dsh.session(preset="ptc")
        assert "create_goal" not in everything(coder)
        coder.call("run_code", description="test", code="return await tools.get_goal({})")
        assert "create_goal" in everything(coder)


def test_the_nan_reminder_still_arrives_for_a_job_nobody_asked_to_watch(dsh):
    agent = dsh.session()
    agent.call("bash", command="true")
    job = agent.train()
    agent.begin("job_output", job_id=job, wait=True, timeout_ms=600_000)
    agent.order.write_text("nan")
    agent.next_request()
    assert len(agent.heard("reminder")) == 1
    agent.call("job_kill", job_id=job)


def test_with_the_link_frozen_a_session_has_everything(dsh):
    eventually(lambda: len(dsh.links()) == 1)
    (link,) = dsh.links()
    link.suspend()
    try:
        agent = dsh.session()
    finally:
        link.resume()
    assert "workflow" in agent.tools
    assert "Always be brief" in everything(agent)


def test_minimals_bash_stays_in_the_sessions_sandbox(dsh):
    require(shutil.which("bwrap"), "bubblewrap")
    name = dsh.run("return (await ctx.sessionController.create(given)).sessionId", cwd=str(dsh.project))
    dsh.run("ctx.get('permissionPresets').set(ctx.agents.get(given.id).session, 'read-only')", id=name)
    agent = Agent(dsh, name)
    agent.prompt("hello")
    assert "Read-only file system" in agent.call("bash", command=f"touch {dsh.project}/escaped")
    assert not (dsh.project / "escaped").exists()


def test_the_editor_comes_with_promotion_and_edits(dsh):
    agent = dsh.session()
    file = dsh.project / "made.txt"
    assert "str_replace_editor" not in agent.tools
    agent.call("bash", command="true")
    agent.call("str_replace_editor", command="create", path=str(file), file_text="ahoy")
    assert file.read_text() == "ahoy"


def test_a_resumed_session_keeps_its_phase_and_unloading_undoes_everything(dsh):
    agent = dsh.session()
    agent.call("bash", command="true")
    agent.call("dev_tool_search", unlock=["grep"])
    before = agent.tools
    agent.finish_turn()
    dsh.running.process.terminate()
    dsh.running.process.wait()
    dsh.start()
    agent.prompt("go on")
    assert agent.tools == before

    dsh.machine.call("uninstall", "dsh")
    eventually(lambda: agent.bash("true") and "watch_job" not in agent.tools)
    assert "workflow" in agent.tools
