"""The real DSH under its web profile, with the test playing the model."""

import json
import queue
import re
import secrets
import shlex
import shutil
import sys
from collections import defaultdict
from contextlib import suppress
from pathlib import Path

import httpx
import psutil

from runtend.hosts.dsh.scripted_model import Call, ScriptedModel
from tests.support.programs import require
from tests.support.waiting import eventually

DSH = shutil.which("dsh", path=Path(sys.executable).parent)

# Trains until a file appears, then prints the loss that the file holds.
TRAINER = """
import itertools, pathlib, sys, time
order = pathlib.Path(sys.argv[1])
for step in itertools.count():
    print(f"step={step} loss={order.exists() and order.read_text() or 2 / (1 + step / 50)}", flush=True)
    time.sleep(0.1)
"""


class Dsh:
    def __init__(self, machine, mode="act", env=None):
        require(DSH, "DSH")
        self.machine = machine
        self.home = machine.folder / "dsh"
        self.project = machine.folder / "project"
        self.project.mkdir(exist_ok=True)
        (self.project / "train.py").write_text(TRAINER)
        self.requests = defaultdict(queue.Queue)
        self.model = ScriptedModel(self._ask_the_test)
        machine.env |= self.model.environment | {
            "DSH_HOME": str(self.home),
            "DSH_PERMISSION_MODE": "danger-full-access",
        }
        machine.env |= env or {}
        self.home.mkdir(exist_ok=True)
        if mode:
            self.install(mode)
        self._secret = secrets.token_hex(16)
        self._http = httpx.Client(headers={"Authorization": self._secret}, timeout=40, verify=False)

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
        port_file, patch = self.home / "driver.port", self.home / "driver.yml"
        port_file.unlink(missing_ok=True)
        config = {"portFile": str(port_file), "secret": self._secret}
        driver = {"id": "driver", "name": str(Path(__file__).with_name("dsh_driver.js")), "config": config}
        patch.write_text(json.dumps([{"insert": [driver]}]))
        self.running = self.machine.spawn([DSH, "--profile", "web", "--patch", patch, "--no-open", "--port", "0"])
        self._url = "http://127.0.0.1:" + eventually(lambda: port_file.exists() and port_file.read_text(), timeout=90)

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
        before, patch = self.links(), self.home / "cordis.patch.yml"
        patch.write_text(patch.read_text().replace('"mode"', f'"edit{secrets.token_hex(2)}": 1, "mode"'))
        eventually(lambda: self.links() - before)

    def links(self):
        """The plugin's Python processes."""
        found = set()
        for child in psutil.Process(self.running.process.pid).children():
            with suppress(psutil.Error):
                found |= {child} if "runtend.link.bridge" in child.cmdline() else set()
        return found

    def _ask_the_test(self, request):
        if request.compacting or not request.body.get("tools"):
            return "a summary"
        reply = queue.Queue()
        self.requests[request.session].put((request, reply))
        return reply.get()


class Agent:
    """Each method answers the model's pending request, or waits for the next."""

    def __init__(self, dsh, name):
        self.dsh, self.id = dsh, name
        self.request = None

    def prompt(self, text):
        given = {"sessionId": self.id, "requestId": secrets.token_hex(8), "content": [{"type": "text", "text": text}]}
        self.dsh.run("await ctx.sessionController.prompt({...given, mode: 'queue'}, signal)", **given)
        return self.next_request()

    def next_request(self):
        try:
            self.request, self._reply = self.dsh.requests[self.id].get(timeout=40)
        except queue.Empty:
            raise AssertionError(f"the model was not called; DSH said:\n{self.dsh.running.stderr[-2000:]}") from None
        return self.request

    def begin(self, tool, **arguments):
        self._reply.put(Call(tool, arguments))

    def call(self, tool, **arguments):
        """The tool's result, as the model gets it."""
        self.begin(tool, **arguments)
        self.next_request()
        return self.result

    @property
    def result(self):
        content = [block for block in self.request.blocks if block["type"] == "tool_result"][-1]["content"]
        return content if isinstance(content, str) else "".join(block.get("text", "") for block in content)

    def bash(self, command, **more):
        return self.call("bash", command=command, **{"description": "run a command"} | more)

    def background(self, command, **more):
        return re.search(r"bash-\w+", self.bash(command, run_in_background=True, **more))[0]

    def train(self, through="", **more):
        self.order = self.dsh.project / f"order-{secrets.token_hex(4)}"
        return self.background(f"{through} {shlex.quote(sys.executable)} train.py {self.order}", **more)

    def say(self, text):
        self._reply.put(text)

    def finish_turn(self):
        self.say("done")
        eventually(lambda: self.idle or self.was_called)

    @property
    def idle(self):
        return self.dsh.run("return ctx.agents.get(given.id).status", id=self.id) == "idle"

    @property
    def was_called(self):
        return not self.dsh.requests[self.id].empty()

    @property
    def tools(self):
        return sorted(tool["name"] for tool in self.request.body["tools"])

    def heard(self, kind=""):
        """Our messages in the model's latest request."""
        return [text for text in self.request.said if text.startswith(f"[runtend] {kind}")]

    def hear(self, kind):
        """Keep the turn going until such a message arrives."""
        return eventually(lambda: self.heard(kind) or (self.bash(f"echo {secrets.token_urlsafe()}") and None))

    def job_status(self, job):
        return self.dsh.run("return ctx.jobs.get(given.job, given.id).status", job=job, id=self.id)

    def status(self):
        return self.dsh.machine.get(f"/v1/sessions/{self.id}")

    def watch_when(self, condition):
        name = eventually(lambda: self.status().get("watches"))[0]["id"]
        return self.dsh.machine.watch_when(name, condition)
