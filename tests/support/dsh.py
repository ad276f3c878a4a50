"""The real DSH under its web profile, with the test playing the model."""

import json
import re
import secrets
import shutil
import sys
from contextlib import suppress
from pathlib import Path

import httpx
import psutil

from runtend.hosts.dsh.trial import DshRequest, scripted_environment
from tests.support.model import TRAINER, PlayedModel, Player
from tests.support.programs import require
from tests.support.waiting import eventually

DSH = shutil.which("dsh", path=Path(sys.executable).parent)

# DSH's gateway holds each prompt until a page answers it. The page itself cannot load from the wheel, which lacks one
# of its packages.
PROMPTS = """
const gateway = ctx.get("typertGateway");
const prompts = [...gateway.pendingRemoteEvents.values()].filter(({ frame }) => frame.agentId === given.id);
"""


class Dsh:
    def __init__(self, machine, mode="act", env=None):
        require(DSH, "DSH")
        self.machine = machine
        self.home = machine.folder / "dsh"
        self.project = machine.folder / "project"
        self.project.mkdir(exist_ok=True)
        (self.project / "train.py").write_text(TRAINER)
        self.model = PlayedModel(DshRequest, "x-deepseek-harness-session-id")
        self.requests = self.model.requests
        machine.env |= scripted_environment(self.model.url) | {
            "DSH_HOME": str(self.home),
            "DSH_PERMISSION_MODE": "danger-full-access",
        }
        machine.env |= env or {}
        self.home.mkdir(exist_ok=True)
        if mode:
            self.install(mode)
        self._secret = secrets.token_hex(16)
        # Node and httpx both give up an idle connection at 5 s, so a kept one may be closed under a request.
        self._http = httpx.Client(
            headers={"Authorization": self._secret, "Connection": "close"}, timeout=40, verify=False
        )

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.running.kill()
        self.model.server_close()

    def install(self, mode):
        done = self.machine.call("install", "dsh", "--mode", mode)
        assert done.returncode == 0, done.stderr

    def start(self):
        port_file = self.home / "driver.port"
        patch = self.home / "driver.yml"
        port_file.unlink(missing_ok=True)
        config = {"portFile": str(port_file), "secret": self._secret}
        driver = {"id": "driver", "name": str(Path(__file__).with_name("dsh_driver.js")), "config": config}
        patch.write_text(json.dumps([{"insert": [driver]}]))
        self.running = self.machine.spawn([DSH, "--profile", "web", "--patch", patch, "--no-open", "--port", "0"])
        self._url = "http://127.0.0.1:" + eventually(lambda: port_file.exists() and port_file.read_text(), timeout=90)

    def start_headless(self):
        self.running = self.machine.spawn(
            ["sh", "-c", f"cd {self.project}; exec {DSH} --profile headless hi </dev/null"]
        )

    def run(self, code, **given):
        answer = self._http.post(self._url, json={"code": code, "given": given}).json()
        assert "error" not in answer, answer["error"]
        return answer["value"]

    def session(self, cwd=None, preset="standard", prompt="hello"):
        name = self.run(
            "return (await ctx.sessionController.create(given)).sessionId",
            cwd=str(cwd or self.project),
            agentPreset=preset,
        )
        agent = Agent(self, name)
        agent.prompt(prompt)
        return agent

    def reload(self):
        before = self.links()
        patch = self.home / "cordis.patch.yml"
        patch.write_text(patch.read_text().replace('"mode"', f'"edit{secrets.token_hex(2)}": 1, "mode"'))
        eventually(lambda: self.links() - before)

    def links(self):
        """Return the plugin's Python processes."""
        found = set()
        for child in psutil.Process(self.running.process.pid).children():
            with suppress(psutil.Error):
                if "runtend.hosts.dsh" in child.cmdline():
                    found.add(child)
        return found

    def said(self):
        return self.running.stderr


class Agent(Player):
    @property
    def dsh(self):
        return self.host

    @property
    def blocks(self):
        contents = [message["content"] for message in self.request.body["messages"] if message["role"] == "user"]
        return [block for content in contents if isinstance(content, list) for block in content]

    @property
    def said(self):
        """The texts that reached the model as a user's, which is how it gets our messages."""
        return [block["text"] for block in self.blocks if block["type"] == "text"]

    def prompt(self, text):
        given = {"sessionId": self.id, "requestId": secrets.token_hex(8), "content": [{"type": "text", "text": text}]}
        self.dsh.run("await ctx.sessionController.prompt({...given, mode: 'queue'}, signal)", **given)
        return self.next_request()

    @property
    def result(self):
        content = [block for block in self.blocks if block["type"] == "tool_result"][-1]["content"]
        if isinstance(content, str):
            return content
        return "".join(block.get("text", "") for block in content)

    def bash(self, command, **more):
        return self.call("bash", command=command, **{"description": "run a command"} | more)

    def run_in_foreground(self, command, *, waits=True):
        self.begin("bash", command=command, description="run a command", timeout_ms=600_000)

    def ask_permission(self, command):
        """Begin a command outside the sandbox. DSH asks first, unless it was started with full access."""
        wider = {"sandbox_permissions": "danger-full-access", "justification": "it writes elsewhere"}
        self.begin("bash", command=command, description="run a command", timeoutMs=600_000, **wider)

    def ask_question(self, question):
        self.begin("ask_user_question", questions=[{"id": "q", "question": question}])

    @property
    def open_prompts(self):
        return self.dsh.run(f"{PROMPTS} return prompts.length", id=self.id)

    def answer_prompt(self, value):
        """Answer the newest prompt, as DSH's page would."""
        eventually(lambda: self.open_prompts)
        settle = "gateway.settleRemoteEvent(prompts.at(-1), {kind: 'result', value: given.value})"
        self.dsh.run(PROMPTS + settle, id=self.id, value=value)

    def cancel(self):
        self.dsh.run("ctx.sessionController.cancel({sessionId: given.id})", id=self.id)

    def delegate(self):
        self.call("subagent", description="look", prompt="look around", run_in_background=True)

    def background(self, command, **more):
        return re.search(r"bash-\w+", self.bash(command, run_in_background=True, **more))[0]

    def train(self, through="", **more):
        return self.background(f"{through} {self.train_command()}", **more)

    def finish_turn(self):
        self.say("done")
        eventually(lambda: self.idle or self.was_called)

    @property
    def idle(self):
        return self.dsh.run("return ctx.agents.get(given.id).status", id=self.id) == "idle"

    @property
    def tools(self):
        return sorted(tool["name"] for tool in self.request.body["tools"])

    def heard(self, kind=""):
        """Return our messages in the model's latest request."""
        return [text for text in self.said if text.startswith(f"[runtend] {kind}")]

    def job_status(self, job):
        return self.dsh.run("return ctx.jobs.get(given.job, given.id).status", job=job, id=self.id)
