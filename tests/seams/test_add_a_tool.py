"""An agent's tool is one file and one row. This adds one, and calls it as each kind of host does."""

import io
import json
import queue
from types import SimpleNamespace

import pytest
from pydantic import Field

from runtend.hosts.claude_code.host import ClaudeCode
from runtend.hosts.claude_code.sidecar import ClaudeCodeSidecar
from runtend.hosts.dsh.adapter import DshAdapter
from runtend.hosts.dsh.surface.plan import Offered, plan
from runtend.hosts.dsh.surface.signals import History
from runtend.hosts.dsh.tools.registry import manifest
from runtend.hosts.sidecar.server import McpServer
from runtend.link.connection.client import Client
from runtend.link.connection.target import choose_target
from runtend.link.tools.refusals import ToolError
from runtend.link.tools.registry import TOOLS
from runtend.link.tools.tool import Arguments, Caller, Tool
from runtend.protocol.settings import Settings, SurfaceSettings
from runtend.system.home import Home

ANSWER_S = 10


# The file.
class GreetArguments(Arguments):
    name: str = Field(description="Whom to greet")


def greet(asked: GreetArguments, caller: Caller) -> str:
    if not asked.name:
        raise ToolError("NOBODY_TO_GREET", "give a name")
    return f"Hello, {asked.name}, from {caller.session.id}."


TOOL = Tool(name="greet", description="Greet someone.", arguments=GreetArguments, answer=greet, read_only=True)

SCHEMA = {
    "type": "object",
    "properties": {"name": {"type": "string", "description": "Whom to greet"}},
    "required": ["name"],
}


@pytest.fixture(autouse=True)
def _the_row():
    TOOLS.append(TOOL)
    yield
    TOOLS.remove(TOOL)


@pytest.fixture
def call_as_dsh(tmp_path):
    """Return a function that sends the plugin's line for a call. The link is not started, so no monitor is needed."""
    home = Home.from_environment()
    orders = queue.Queue()
    adapter = DshAdapter("act", home, Settings, Client(choose_target(home)), orders.put)
    adapter.hear(json.dumps({"op": "open", "session": "s1", "cwd": str(tmp_path)}).encode())

    def call(tool, **arguments):
        line = {"op": "call", "id": 1, "session": "s1", "tool": tool, "arguments": arguments}
        adapter.hear(json.dumps(line).encode())
        return orders.get(timeout=ANSWER_S)

    return call


@pytest.fixture
def ask_mcp_server(tmp_path):
    """Return a function that sends a request as Claude Code does, in a session that a hook has opened."""
    sidecar = ClaudeCodeSidecar(ClaudeCode(), Home.from_environment(), "act", tmp_path / "plugin", since=0)
    server = McpServer(sidecar, "", may_stop=False)
    answers = queue.Queue()
    stdout = SimpleNamespace(write=answers.put, flush=lambda: None)

    def ask(method, **params):
        request = {"id": 1, "method": method, "params": params}
        server.serve(io.BytesIO(json.dumps(request).encode()), stdout)
        return json.loads(answers.get(timeout=ANSWER_S))["result"]

    transcript = str(tmp_path / "s1.jsonl")
    hook = {"event": "UserPromptSubmit", "session": "s1", "transcript": transcript, "cwd": str(tmp_path)}
    ask("tools/call", name="hook", arguments=hook)
    return ask


def test_the_mcp_server_lists_it_and_runs_it(ask_mcp_server):
    (listed,) = [tool for tool in ask_mcp_server("tools/list")["tools"] if tool["name"] == "greet"]
    assert listed["inputSchema"] == SCHEMA
    assert listed["annotations"]["readOnlyHint"]

    result = ask_mcp_server("tools/call", name="greet", arguments={"name": "Ada"})
    assert result == {"content": [{"type": "text", "text": "Hello, Ada, from s1."}], "isError": False}


def test_dshs_plugin_is_given_it_and_its_link_runs_it(call_as_dsh):
    assert {"name": "greet", "description": "Greet someone.", "parameters": SCHEMA} in manifest()["tools"]
    assert call_as_dsh("greet", name="Ada").text == "Hello, Ada, from s1."


def test_its_arguments_are_checked_and_its_refusals_are_passed_on(call_as_dsh):
    assert call_as_dsh("greet").error == "INVALID_ARGUMENTS: name: Field required"
    assert call_as_dsh("greet", name="").error == "NOBODY_TO_GREET: give a name"


def test_a_reduced_surface_shows_it_with_our_other_tools():
    offered = Offered(preset="standard", tools=["bash", "read", "greet"], sections=[])
    settings = SurfaceSettings(enabled=True)
    assert plan(offered, History(), settings).hidden == ["read", "greet"]
    assert plan(offered, History(called=True), settings).hidden == ["read"]


def test_a_tool_with_no_row_is_an_error(call_as_dsh, ask_mcp_server):
    assert call_as_dsh("wave").error.startswith("UNKNOWN_TOOL: wave")
    result = ask_mcp_server("tools/call", name="wave")
    assert result == {"content": [{"type": "text", "text": "UNKNOWN_TOOL: wave"}], "isError": True}
