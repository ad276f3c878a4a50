"""A background job of a scripted agent's, which does whatever the test orders."""

import os
import re
import secrets
import shlex
import sys

from tests.support.waiting import eventually

# Carries out each line of a file as it comes, and prints something else meanwhile.
OBEYS = """
import itertools, os, pathlib, socket, sys, time
orders = pathlib.Path(sys.argv[1])
orders.with_suffix(".pid").write_text(str(os.getpid()))
done = 0
for step in itertools.count():
    for order in orders.read_text().splitlines()[done:]:
        done += 1
        exec(order)
    if step % 10 == 0:
        print(f"step={step} loss={2 / (1 + step / 500)}", flush=True)
    time.sleep(0.01)
"""


def job_started_by(agent, command):
    return agent.background(command) or re.search(r"(?:with ID:|session ID) (\w+)", agent.result)[1]


class ObedientJob:
    def __init__(self, agent):
        (agent.host.project / "obeys.py").write_text(OBEYS)
        self._orders = agent.host.project / f"orders-{secrets.token_hex(4)}"
        self._orders.touch()
        command = f"{shlex.quote(os.path.realpath(sys.executable))} -u obeys.py {self._orders}"
        self.id = job_started_by(agent, command)

    @property
    def pid(self):
        file = self._orders.with_suffix(".pid")
        return int(eventually(lambda: file.exists() and file.read_text()))

    def order(self, code):
        with self._orders.open("a") as file:
            file.write(f"{code}\n")
