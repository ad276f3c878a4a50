"""The judge of a job that no agent's session runs: the model of any host that is installed."""

import os
import time

from runtend.hosts.installing.programs import find_also_beside_python
from runtend.hosts.registry import HOSTS
from runtend.link.sessions.host_judge import HostCallError, Written
from runtend.protocol.events import Seconds


def ask_installed(system: str, text: str, timeout_s: Seconds) -> Written:
    """Ask the first host on PATH that is logged in."""
    hosts = sorted(HOSTS, key=lambda host: host.judge_rank)
    *others, last = [f"`{host.program}`" for host in hosts]
    problem = HostCallError(f"found no {', '.join(others)} or {last} on PATH", "no_host")

    deadline = time.monotonic() + timeout_s
    for host in hosts:
        program = find_also_beside_python(host.program)
        if not program:
            continue
        ask = host.own_model(program, os.environ)
        try:
            return ask(system, text, deadline - time.monotonic())
        except HostCallError as error:
            if error.failure != "logged_out":
                raise
            problem = error
    raise problem
