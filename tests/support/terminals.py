"""The real Claude Code and Codex in their terminal interfaces, under tmux, with the test playing the model."""

import json
import os
import re
import secrets
import shlex
import shutil
import subprocess
import tempfile
from contextlib import suppress
from pathlib import Path

import psutil

from runtend.hosts.claude_code.allowed_tools import TOOL_PREFIX
from runtend.hosts.claude_code.mod_files import MOD_FOLDER
from runtend.hosts.claude_code.trial import scripted_environment
from runtend.hosts.codex.install import NAMESPACE
from runtend.hosts.codex.responses import ResponsesRequest
from runtend.hosts.codex.trial import scripted_config
from runtend.hosts.installing.plugin import HOOK_TIMEOUT_S
from runtend.hosts.trial.anthropic_messages import MessagesRequest
from runtend.hosts.trial.wire_format import ScriptedCall
from runtend.link.tools.registry import TOOLS
from tests.support.model import TRAINER, PlayedModel, Player
from tests.support.programs import require
from tests.support.waiting import eventually

HOSTS = Path(__file__).parents[2] / ".hosts"
OUR_TOOLS = {tool.name for tool in TOOLS}


class Terminals:
    """A host on a machine of its own, with an empty environment, a scratch home and a dummy key."""

    npm_prefix = Path(os.environ.get("TEST_HOSTS") or HOSTS)

    def __init__(self, machine, mode="act", environ=None):
        programs = self.npm_prefix.absolute() / "node_modules/.bin"
        require(shutil.which(self.program, path=programs) and shutil.which("tmux"), f"{self.program} or tmux")
        self.machine = machine
        self.project = machine.folder / "project"
        self.home = machine.folder / self.program
        for folder in (self.project, self.home):
            folder.mkdir()
        (self.project / "train.py").write_text(TRAINER)
        self.model = PlayedModel(self.wire_format, *self.headers)
        self._sockets = tempfile.TemporaryDirectory(ignore_cleanup_errors=True)  # Their paths must be short.
        temp = dict.fromkeys(("TMPDIR", "CLAUDE_CODE_TMPDIR", "XDG_RUNTIME_DIR"), self._sockets.name)
        basics = {"PATH": f"{programs}:{os.environ['PATH']}", "LANG": "C.UTF-8", "RUNTEND_HOME": str(machine.home)}
        machine.env = basics | temp | self.prepare() | (environ or {})
        self._windows = []
        self.mode = mode
        if mode:
            done = machine.call("install", self.name, "--mode", mode)
            assert done.returncode == 0, done.stderr

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for process in self.processes():
            with suppress(psutil.Error):
                process.kill()
        self.model.server_close()
        self._sockets.cleanup()

    def processes(self):
        """Return the processes that this host started, which are known by the scratch home that they inherited."""
        everyone = psutil.process_iter(["environ"])
        return [process for process in everyone if (process.info["environ"] or {}).get("HOME") == str(self.home)]

    def sidecars(self):
        with suppress(psutil.Error):
            return [process for process in self.processes() if "runtend.hosts.sidecar" in process.cmdline()]
        return self.sidecars()

    def tmux(self, *arguments):
        command = ["tmux", "-S", f"{self._sockets.name}/tmux", "-f", os.devnull, *arguments]
        return subprocess.run(command, env=self.machine.env, capture_output=True, text=True).stdout

    def screen(self, window):
        return self.tmux("capture-pane", "-p", "-t", window)

    def said(self):
        return "\n".join(re.sub(r"\n\s*\n+", "\n", self.screen(window)) for window in self._windows[-2:])

    def session(self, *options, **environ):
        return self.converse(self.open_window(*options, **environ))

    def open_window(self, *options, **environ):
        window = f"w{secrets.token_hex(3)}"
        self._windows.append(window)
        command = shlex.join(["env", *map("=".join, environ.items()), self.program, *options])
        self.tmux("start-server", ";", "set", "-g", "exit-empty", "off")
        self.tmux("new-session", "-d", "-s", window, "-x", "160", "-y", "50", "-c", self.project, command)
        self.get_ready(window)
        return window

    def close_windows(self):
        while self._windows:
            self.tmux("kill-session", "-t", self._windows.pop())

    def converse(self, window):
        known = set(self.model.requests)
        self.type(window, "hello")
        agent = self.agent(self, self.until(lambda: set(self.model.requests) - known).pop())
        agent.window = window
        agent.next_request()
        return agent

    def type(self, window, text):
        def is_typed():  # A host that is still starting may drop keys.
            self.tmux("send-keys", "-t", window, "C-u", ";", "send-keys", "-t", window, "-l", text)
            with suppress(AssertionError):
                return eventually(lambda: not self.was_sent(window, text), timeout=2)

        def is_entered():
            self.tmux("send-keys", "-t", window, "Enter")
            return self.was_sent(window, text)

        self.until(is_typed)
        self.until(is_entered)

    def was_sent(self, window, text):
        typed = [line for line in self.screen(window).splitlines() if line.startswith(("❯", "›"))]
        return not typed or text not in typed[-1]

    def until(self, condition):
        try:
            return eventually(condition)
        except AssertionError:
            raise AssertionError(self.said()) from None


class TerminalAgent(Player):
    def prompt(self, text):
        self.host.type(self.window, text)
        return self.next_request()

    def heard(self, kind):
        return re.findall(rf"\[runtend\] {kind} [\w.-]+:", self.request.conversation)

    def finish_turn(self):
        self.say("all done")
        self.host.until(lambda: (self.status().get("supervision") or {}).get("state") == "idle")

    def clear(self):
        self.finish_turn()
        self.host.until(lambda: "to interrupt" not in self.host.screen(self.window))
        self.host.type(self.window, "/clear")
        self.host.until(lambda: "all done" not in self.host.screen(self.window))
        return self.host.converse(self.window)

    def receipts(self):
        return [message["receipt"] for message in self.watch_when(bool)["messages"]]


class ClaudeAgent(TerminalAgent):
    def begin(self, tool, **arguments):
        if tool in OUR_TOOLS:
            tool = f"{TOOL_PREFIX}__{tool}"
        super().begin(tool, **arguments)

    @property
    def result(self):
        contents = [m["content"] for m in self.request.body["messages"] if isinstance(m["content"], list)]
        return json.dumps([block for blocks in contents for block in blocks if block["type"] == "tool_result"][-1])

    def has_waiting(self, kind):
        """Whether such a message has come from the monitor, and lies ready for the model's next step."""
        with suppress(FileNotFoundError):
            return f"[runtend] {kind} " in (self.host.home / "runtend-plugin" / MOD_FOLDER / self.id).read_text()
        return False

    def bash(self, command):
        return self.call("Bash", command=command)

    def run_in_foreground(self, command, *, waits=True):
        self.begin("Bash", command=command, timeout=600_000)

    def background(self, command):
        self.call("Bash", command=command, run_in_background=True)

    def delegate(self):
        self.call("Agent", description="look", prompt="look around", subagent_type="general-purpose")

    def ask_to_run(self, command):
        self.begin("Bash", command=command)

    def train(self):
        return re.search(r"ID: (\w+)", self.call("Bash", command=self.train_command(), run_in_background=True))[1]

    def wait_for(self, job):
        self.begin("Bash", command="while true; do sleep 1; done", timeout=600_000)


class CodexAgent(TerminalAgent):
    def begin(self, tool, **arguments):
        namespace = None
        if tool in OUR_TOOLS:
            namespace = NAMESPACE
        self._reply.put(ScriptedCall(tool, arguments, namespace))

    @property
    def result(self):
        return json.dumps([item for item in self.request.body["input"] if "call_id" in item][-1])

    def bash(self, command):
        return self.call("exec_command", cmd=command)

    def run_in_foreground(self, command, *, waits=True):
        """Codex returns after a while, and a model then waits by polling."""
        if waits:
            self.wait_for(re.search(r"session ID (\d+)", self.call("exec_command", cmd=command, yield_time_ms=300))[1])
        else:
            self.begin("exec_command", cmd=command)

    def background(self, command):
        self.call("exec_command", cmd=command, yield_time_ms=300)

    def delegate(self):
        self._reply.put(ScriptedCall("spawn_agent", {"message": "look around"}, "multi_agent_v1"))
        self.next_request()

    def ask_to_run(self, command):
        escalated = {"sandbox_permissions": "require_escalated", "justification": "a test", "yield_time_ms": 500}
        self.begin("exec_command", cmd=command, **escalated)

    def train(self):
        return re.search(r"session ID (\d+)", self.call("exec_command", cmd=self.train_command(), yield_time_ms=300))[1]

    def wait_for(self, job):
        self.begin("write_stdin", session_id=int(job), chars="", yield_time_ms=300_000)


class BatchedMessages(MessagesRequest):
    """A list of calls is one reply, in which the model makes them all at once."""

    def events_of(self, reply):
        if not isinstance(reply, list):
            return super().events_of(reply)
        each = [MessagesRequest.events_of(self, call) for call in reply]
        blocks = [event | {"index": index} for index, events in enumerate(each) for event in events[1:-2]]
        return [each[0][0], *blocks, *each[0][-2:]]


class ClaudeCode(Terminals):
    name = "claude-code"
    program = "claude"
    agent = ClaudeAgent
    wire_format = BatchedMessages
    headers = ("x-claude-code-agent-id", "x-claude-code-session-id")
    asking = ("--settings", json.dumps({"permissions": {"ask": ["Bash(mkdir:*)"]}}))
    _held = False
    _dialled = frozenset()

    def prepare(self):
        seen = {
            "hasCompletedOnboarding": True,
            "hasSeenAutoDefaultNudge": True,
            "customApiKeyResponses": {"approved": ["dummy"], "rejected": []},
        }
        trusted = {"projects": {str(self.project): {"hasTrustDialogAccepted": True}}}
        (self.home / ".claude.json").write_text(json.dumps(seen | trusted))
        permissions = {"defaultMode": "default", "allow": ["Bash", "Read", "Agent", TOOL_PREFIX]}
        (self.home / "settings.json").write_text(json.dumps({"permissions": permissions}))
        return scripted_environment(self.home, self.model.url)

    def hold_sidecars_until(self, gate, *, as_child=False):
        """With `as_child`, the shell that holds a sidecar stays on as its parent."""
        self._held = True
        script = 'until [ -e "$0" ]; do sleep 0.1; done; exec "$@"'
        if as_child:  # The child is forked at once, since a sidecar takes older rows for those of an earlier run.
            script = f"({script}); exit"
        for file in self.home.rglob(".mcp.json"):
            config = json.loads(file.read_text())
            server = config["mcpServers"]["runtend"]
            held = ["-c", script, str(gate)]
            server |= {"command": "sh", "args": [*held, server["command"], *server["args"]]}
            file.write_text(json.dumps(config))
        for file in self.home.rglob("hooks.json"):
            file.write_text(file.read_text().replace(f'"timeout": {HOOK_TIMEOUT_S}', '"timeout": 1'))

    def get_ready(self, window):
        self.until(lambda: re.search("for shortcuts|to cycle", self.screen(window)))
        # It takes a prompt without waiting for its servers, and the model then lacks our tools.
        if self.mode and not self._held:
            self._dialled |= self.until(lambda: self._finished_dialling() - self._dialled)

    def _finished_dialling(self):
        logs = self.home.glob(".cache/*/*/mcp-logs-plugin-runtend-runtend/*.jsonl")
        return {log for log in logs if re.search(rb"Connection (established|failed)", log.read_bytes())}


class Codex(Terminals):
    name = "codex"
    program = "codex"
    agent = CodexAgent
    wire_format = ResponsesRequest
    headers = ("thread-id",)
    asking = ("--ask-for-approval", "on-request", "--sandbox", "workspace-write")

    def prepare(self):
        trusted = f'projects."{self.project}".trust_level = "trusted"'
        free = 'approval_policy = "never"\nsandbox_mode = "danger-full-access"\ndisable_paste_burst = true'
        (self.home / "config.toml").write_text(f"{scripted_config(self.model.url)}\n{free}\n{trusted}\n")
        # With plugins on, Codex fetches a catalogue of them. This proxy refuses, so nothing leaves loopback.
        offline = {"https_proxy": self.model.url, "no_proxy": "127.0.0.1"}
        return offline | {"HOME": str(self.home), "CODEX_HOME": str(self.home)}

    def get_ready(self, window):
        if self.mode and "trusted_hash" not in (self.home / "config.toml").read_text():  # As the user would.
            choice = self.until(lambda: re.search(r"(\d)\. Trust all", self.screen(window)))

            def is_chosen():
                self.tmux("send-keys", "-t", window, choice[1])
                return f"› {choice[0]}" in self.screen(window)

            self.until(is_chosen)
            self.tmux("send-keys", "-t", window, "Enter")
            self.until(lambda: "trusted_hash" in (self.home / "config.toml").read_text())
        self.until(lambda: "for shortcuts" in self.screen(window))


class OldestClaudeCode(ClaudeCode):
    npm_prefix = HOSTS / "oldest"


class OldestCodex(Codex):
    npm_prefix = HOSTS / "oldest"
