"""The test plays the model: each request waits until the test answers it."""

import os
import queue
import secrets
import shlex
import sys
from collections import defaultdict

from runtend.hosts.trial.scripted_model import ScriptedModel
from runtend.hosts.trial.wire_format import ScriptedCall
from tests.support.waiting import eventually

# Trains until a file appears, then prints the loss that the file holds, or exits.
TRAINER = """
import itertools, pathlib, sys, time
order = pathlib.Path(sys.argv[1])
for step in itertools.takewhile(lambda _: not order.exists() or order.read_text() != "exit", itertools.count()):
    print(f"step={step} loss={order.exists() and order.read_text() or 2 / (1 + step / 50)}", flush=True)
    time.sleep(0.1)
"""


class PlayedModel(ScriptedModel):
    def __init__(self, wire_format, *headers):
        """The first of these headers that a request has names its conversation."""
        super().__init__(self._ask_the_test, wire_format)
        self._headers = headers
        self.requests = defaultdict(queue.Queue)

    def _ask_the_test(self, request):
        reply = queue.Queue()
        self.requests[next(filter(None, map(request.headers.get, self._headers)))].put((request, reply))
        return reply.get()


class Player:
    """One conversation. Each method answers the model's pending request, or waits for the next."""

    def __init__(self, host, name):
        self.host = host
        self.id = name
        self.request = None

    def next_request(self, within_s=40):
        try:
            self.request, self._reply = self.host.model.requests[self.id].get(timeout=within_s)
        except queue.Empty:
            raise AssertionError(f"the model was not called; the host said:\n{self.host.said()[-2500:]}") from None
        return self.request

    def begin(self, tool, **arguments):
        self._reply.put(ScriptedCall(tool, arguments))

    def call(self, tool, **arguments):
        """Call a tool, and return its result as the model gets it."""
        self.begin(tool, **arguments)
        self.next_request()
        return self.result

    def hear(self, kind, command=None):
        """Keep the turn going until such a message arrives."""

        def step():
            if not self.heard(kind):
                self.bash(command or f"echo {secrets.token_hex()}")
            return self.heard(kind)

        return eventually(step)

    def repeat_until(self, condition, command):
        """Run the command until the condition holds. The turn may then be halted, so the last run need not return."""

        def step():
            self.run_in_foreground(command, waits=False)
            eventually(lambda: self.was_called or condition())
            if self.was_called:
                self.next_request()
            return condition()

        eventually(step)

    def causes(self):
        return [message["cause"] for message in self.status()["messages"]]

    def start_subagent(self):
        known = set(self.host.model.requests)
        self.delegate()
        child = type(self)(self.host, eventually(lambda: set(self.host.model.requests) - known).pop())
        child.next_request()
        return child

    def say_when_asked(self, text):
        if self.was_called:
            self.next_request()
        self.say(text)

    def say(self, text):
        self._reply.put(text)

    @property
    def was_called(self):
        return not self.host.model.requests[self.id].empty()

    def status(self):
        """Return the session's status, once the monitor has learnt of it."""
        return eventually(self.status_if_known)

    def status_if_known(self):
        return self.host.machine.get(f"/v1/sessions/{self.id}")

    def watch_when(self, condition):
        name = eventually(lambda: self.status().get("watches"))[0]["id"]
        return self.host.machine.watch_when(name, condition)

    def train_command(self):
        self.order = self.host.project / f"order-{secrets.token_hex(4)}"
        return f"{shlex.quote(os.path.realpath(sys.executable))} train.py {self.order}"  # A sandbox may hide a venv.
