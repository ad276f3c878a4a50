"""What the real Claude Code needs of its person, by what `status` shows them and what their webhook is sent."""

import json
import re
import shlex
import sys
import time
from contextlib import contextmanager
from http import HTTPStatus

import psutil
import pytest

from runtend.hosts.trial.wire_format import ScriptedCall
from tests.support.machine import Machine
from tests.support.needs import Person
from tests.support.terminals import ClaudeCode, OldestClaudeCode
from tests.support.waiting import eventually
from tests.support.webhook import Webhook

pytestmark = [pytest.mark.slow, pytest.mark.host, pytest.mark.xdist_group("claude-code-needs")]

ASKING = json.dumps({"permissions": {"ask": ["Bash(mkdir:*)", "Read"]}})
NO_RETRIES = {"CLAUDE_CODE_MAX_RETRIES": "0"}
OPTIONS = [{"label": "Postgres", "description": "a server"}, {"label": "SQLite", "description": "a file"}]

# Its one tool asks a question once a file named `ask` appears, and returns when that is answered.
MCP_SERVER = """
import json, os, sys, time

def send(**message):
    print(json.dumps({"jsonrpc": "2.0", **message}), flush=True)

for request in map(json.loads, sys.stdin):
    method = request.get("method")
    if method == "initialize":
        about = {"protocolVersion": "2025-06-18", "serverInfo": {"name": "cloud", "version": "1"}}
        send(id=request["id"], result=about | {"capabilities": {"tools": {}}})
    elif method == "tools/list":
        tool = {"name": "deploy", "inputSchema": {"type": "object"}, "_meta": {"anthropic/alwaysLoad": True}}
        send(id=request["id"], result={"tools": [tool]})
    elif method == "tools/call":
        call = request["id"]
        while not os.path.exists("ask"):
            time.sleep(0.1)
        form = {"message": "Which region?", "requestedSchema": {"type": "object", "properties": {}}}
        send(id="question", method="elicitation/create", params=form)
    elif request.get("id") == "question":
        send(id=call, result={"content": [{"type": "text", "text": "deployed"}]})
    elif "id" in request:
        send(id=request["id"], error={"code": -32601, "message": "Method not found"})
"""


@contextmanager
def installed_for_a_person(machine, kind=ClaudeCode, mode="observe"):
    with Webhook() as webhook:
        person = Person(machine, webhook, f"auto_watch.after_s = 1\nlink.exclude = ['{machine.folder}/project/secret']")
        with kind(machine, mode=mode) as host:
            yield host, person


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    with Machine(tmp_path_factory.mktemp("needs")) as machine, installed_for_a_person(machine) as pair:
        yield pair


@pytest.fixture
def host(installed):
    yield installed[0]
    installed[0].close_windows()


@pytest.fixture
def person(installed):
    return installed[1]


def asking_session(host, *options, **environ):
    return host.session("--settings", ASKING, *options, **environ)


def press(agent, key):
    agent.host.tmux("send-keys", "-t", agent.window, key)


def open_menu(agent, command, title):
    """Press Enter only once, since a second would choose from the menu."""
    host = agent.host
    host.tmux("send-keys", "-t", agent.window, "-l", command)
    host.until(lambda: not host.was_sent(agent.window, command))
    press(agent, "Enter")
    host.until(lambda: title in host.screen(agent.window))


def ask(agent, question):
    entry = {"question": question, "header": "Choice", "multiSelect": False, "options": OPTIONS}
    agent.begin("AskUserQuestion", questions=[entry])


def bash(command):
    return ScriptedCall("Bash", {"command": command})


@pytest.mark.parametrize("kind", [ClaudeCode, OldestClaudeCode])
def test_each_need_is_shown_told_once_and_cleared_and_one_that_is_answered_in_time_is_not_told(machine, kind):
    with installed_for_a_person(machine, kind) as (host, person):
        prompt = asking_session(host)
        permission = asking_session(host)
        question = host.session()
        dead = host.session(**NO_RETRIES)

        prompt.ask_to_run("mkdir promptly; sleep 600")
        person.sees(prompt.id, "permission")
        press(prompt, "Enter")
        person.sees_no_need(prompt.id)

        permission.ask_to_run(f"mkdir slowly; {permission.train_command()}")
        ask(question, "Which database?")
        dead.say(HTTPStatus.UNAUTHORIZED)
        person.sees(permission.id, "permission", "mkdir slowly; ")
        person.sees(question.id, "answer", "Which database?")
        person.sees(dead.id, "failed", "401")
        listed = {row["id"]: row["needs"] for row in machine.status()["sessions"]}
        assert listed == {prompt.id: None, permission.id: "permission", question.id: "answer", dead.id: "failed"}
        told = {person.is_told(words) for words in ("mkdir slowly", "Which database?", "401")}

        allowed_at = time.time()
        press(permission, "Enter")
        press(question, "Enter")
        dead.prompt("try again")
        for agent in (permission, question, dead):
            assert person.sees_no_need(agent.id)["state"] == "working"
        watch = permission.watch_when(lambda watch: watch["health"] == "ok")
        assert watch["started_at"] > allowed_at - 1  # The system gives a process's start only roughly.
        assert not permission.was_called

        question.next_request()
        ask(question, "And which cache?")
        told.add(person.is_told("And which cache?"))
        assert sorted(person.letters()) == sorted(told)
        assert not person.letters("promptly")


def test_prompts_in_a_row_and_at_once_are_shown_in_turn(host, person):
    agent = asking_session(host)
    agent.say([bash("mkdir -p twice"), bash("mkdir -p twice")])
    first = person.sees(agent.id, "permission", "mkdir -p twice")
    press(agent, "Enter")
    eventually(lambda: (person.row(agent.id)["needs_since"] or 0) > first["needs_since"])
    press(agent, "Enter")
    agent.next_request()

    (host.project / "secret").mkdir()
    files = [host.project / name for name in ("first.txt", "second.txt", "secret/plan.txt")]
    for file in files:
        file.touch()
    agent.say([ScriptedCall("Read", {"file_path": str(file)}) for file in files])
    for file in files[:2]:
        person.sees(agent.id, "permission", f"Read {file}")
        press(agent, "Enter")
    eventually(lambda: (person.row(agent.id)["needs"], person.row(agent.id)["asked"]) == ("permission", ""))
    press(agent, "Escape")
    assert person.sees_state(agent.id, "idle")["needs"] is None


def test_an_mcp_call_needs_nothing_while_it_runs_and_its_question_and_a_plan_need_an_answer(host, person):
    servers = {"mcpServers": {"cloud": {"command": sys.executable, "args": ["-c", MCP_SERVER]}}}
    agent = host.session("--mcp-config", json.dumps(servers))
    eventually(lambda: agent.bash("true") and "mcp__cloud__deploy" in json.dumps(agent.request.body["tools"]))
    agent.begin("mcp__cloud__deploy")
    person.sees(agent.id, "permission", "mcp__cloud__deploy")
    press(agent, "Enter")
    person.sees_no_need(agent.id)

    (host.project / "ask").touch()
    person.sees(agent.id, "answer", "cloud: Which region?")
    press(agent, "Enter")
    agent.next_request()

    agent.call("EnterPlanMode")
    plan = re.search(r"/[^\s\"]+/plans/[\w-]+\.md", agent.request.conversation)[0]
    agent.call("Write", file_path=plan, content="# Move to Postgres\nFirst, dump the data.")
    agent.begin("ExitPlanMode")
    person.sees(agent.id, "answer", "Approve the plan: Move to Postgres")


def test_the_prompts_of_subagents_in_the_background_are_their_parents_in_turn(host, person):
    parent = asking_session(host)
    first = parent.start_subagent()
    second = parent.start_subagent()
    first.ask_to_run("mkdir first; sleep 600")
    asked = person.sees(parent.id, "permission", "mkdir first")
    second.ask_to_run("mkdir second")
    parent.finish_turn()
    assert person.row(parent.id)["needs_since"] == asked["needs_since"]

    press(parent, "Enter")
    person.sees(parent.id, "permission", "mkdir second")
    press(parent, "Enter")
    person.sees_no_need(parent.id)


def test_the_prompt_of_a_subagent_that_is_waited_for_is_its_parents(host, person):
    parent = asking_session(host, CLAUDE_CODE_DISABLE_BACKGROUND_TASKS="1")
    known = set(host.model.requests)
    parent.begin("Agent", description="look", prompt="look around", subagent_type="general-purpose")
    child = host.agent(host, eventually(lambda: set(host.model.requests) - known).pop())
    child.next_request()
    child.ask_to_run("mkdir awaited; sleep 600")
    person.sees(parent.id, "permission", "mkdir awaited")
    assert not parent.was_called

    press(parent, "Escape")
    person.sees_no_need(parent.id)


def test_a_request_that_a_hook_or_a_mode_decides_needs_nobody(host, person):
    decision = {"hookSpecificOutput": {"hookEventName": "PermissionRequest", "decision": {"behavior": "allow"}}}
    allow = {"type": "command", "command": f"echo {shlex.quote(json.dumps(decision))}"}
    hooked = host.session("--settings", json.dumps({"hooks": {"PermissionRequest": [{"hooks": [allow]}]}}))
    hooked.call("Write", file_path=str(host.project / "by-hook.txt"), content="allowed")
    assert (host.project / "by-hook.txt").exists()

    refusing = asking_session(host, "--permission-mode", "dontAsk")
    assert "denied" in refusing.bash("mkdir refused")
    for agent in (hooked, refusing):
        agent.run_in_foreground(agent.train_command())
        agent.watch_when(lambda watch: watch["health"] == "ok")
        assert person.row(agent.id)["needs"] is None


def test_a_dialog_that_holds_up_a_turn_needs_an_answer(host, person):
    agent = host.session("--permission-mode", "auto")  # It asks what to do, since our model cannot check a call.
    agent.begin("Write", file_path=str(host.machine.folder / "outside.txt"), content="unchecked")
    person.sees(agent.id, "answer", "dialog")


def test_a_menu_that_the_person_has_opened_is_no_need_during_its_turn_or_after_it(host, person):
    agent = host.session()
    agent.bash("true")
    open_menu(agent, "/model", "Select model")
    agent.run_in_foreground(agent.train_command())
    agent.watch_when(bool)
    assert person.row(agent.id)["needs"] is None

    agent.order.write_text("exit")
    agent.next_request()
    agent.finish_turn()
    host.until(lambda: any("dialog open" in file.read_text() for file in host.home.glob("sessions/*.json")))
    other = host.session()  # By the time that its prompt shows, the menu would have shown too.
    ask(other, "Which menu?")
    person.sees(other.id, "answer")
    assert person.row(agent.id)["needs"] is None


def test_a_turn_has_failed_only_after_its_retries_and_until_its_person_moves_on(host, person):
    agent = host.session(CLAUDE_CODE_MAX_RETRIES="1")

    def fail_twice():
        agent.say(HTTPStatus.SERVICE_UNAVAILABLE)
        agent.next_request()
        assert person.sees_state(agent.id, "working")["needs"] is None
        agent.say(HTTPStatus.SERVICE_UNAVAILABLE)
        person.sees(agent.id, "failed", "503")

    fail_twice()
    open_menu(agent, "/login", "Select login method")
    press(agent, "Escape")
    row = person.sees_state(agent.id, "idle")
    assert (row["needs"], row["activity"]["request"]) == (None, "hello / /login")

    agent.prompt("try again")
    fail_twice()
    host.type(agent.window, "/clear")
    person.sees_no_need(agent.id)
    cleared = host.converse(agent.window)
    cleared.begin("Write", file_path=str(host.project / "anew.txt"), content="anew")
    person.sees(cleared.id, "permission", "anew.txt")


def test_a_killed_host_needs_nothing_and_its_resumed_session_asks_anew(host, person):
    agent = asking_session(host)
    agent.ask_to_run("mkdir killed")
    person.sees(agent.id, "permission")
    psutil.Process(int(host.tmux("display", "-p", "-t", agent.window, "#{pane_pid}"))).kill()
    assert person.sees_state(agent.id, "ended")["needs"] is None

    agent.window = host.open_window("--resume", agent.id, "--settings", ASKING)
    agent.prompt("go on")
    assert person.sees_state(agent.id, "working")["needs"] is None
    agent.ask_to_run("mkdir resumed")
    assert person.sees(agent.id, "permission", "mkdir resumed")["terminal"]["tmux_pane"]


def test_a_turn_that_is_cancelled_before_the_model_speaks_is_over(host, person):
    agent = host.session()
    person.sees_state(agent.id, "working")
    press(agent, "Escape")
    person.sees_state(agent.id, "idle")


def test_a_first_turn_that_fails_or_asks_before_the_sidecar_is_up_behind_a_wrapper_is_known(machine):
    with installed_for_a_person(machine) as (host, person):
        gate = machine.folder / "gate"
        host.hold_sidecars_until(gate, as_child=True)
        dead = host.session(**NO_RETRIES)
        dead.say(HTTPStatus.UNAUTHORIZED)
        asking = asking_session(host)
        asking.ask_to_run("mkdir early")
        host.until(lambda: "401" in host.screen(dead.window) and "Yes" in host.screen(asking.window))
        gate.touch()
        person.sees(dead.id, "failed", "401")
        person.sees(asking.id, "permission", "mkdir early")


def test_a_reminder_waits_for_a_subagents_prompt_and_not_for_the_command_that_was_allowed(machine):
    with installed_for_a_person(machine, mode="act") as (host, person):
        parent = asking_session(host)
        child = parent.start_subagent()
        parent.run_in_foreground(parent.train_command())
        parent.watch_when(lambda watch: watch["health"] == "ok")
        child.ask_to_run("mkdir held; sleep 600")
        person.sees(parent.id, "permission")

        parent.order.write_text("nan")
        eventually(lambda: parent.receipts() == ["delivered"])
        # Longer than the mod lets a command hold a reminder back.
        parent.watch_when(lambda watch: time.time() > watch["messages"][0]["at"] + 4)
        assert "Yes" in host.screen(parent.window)
        assert not parent.was_called

        press(parent, "Enter")
        parent.next_request()
        assert len(parent.heard("reminder")) == 1
        assert not child.was_called
