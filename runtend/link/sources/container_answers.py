"""Asks Docker or Podman about a container, and reads the answers."""

import json
import logging
import math
import shlex
import shutil
import time
from dataclasses import dataclass
from typing import Any

from runtend.errors import RuntendError
from runtend.link.sources.job import ask
from runtend.text.commands import is_service

log = logging.getLogger(__name__)

ENGINES = ("docker", "podman")
EVENTS_OF_S = 3600
HEALTH_CHECK_CHARS = 1000
_ENDING_SIGNALS = ("2", "3", "9", "15")  # SIGINT, SIGQUIT, SIGKILL and SIGTERM. Others, such as SIGHUP, only reload.
_TRAINERS_PORTS = {"22/tcp", "6006/tcp", "8888/tcp"}  # For SSH, TensorBoard and Jupyter, beside the training.
_NETWORKS_OF_ONE = ("default", "bridge", "none", "pasta", "slirp4netns")  # No other container finds it by name there.

Description = dict[str, Any]  # What `container inspect` prints.


@dataclass
class LastRun:
    """What is known of how a container's latest run ended."""

    status: int | None = None
    out_of_memory: bool = False
    stopped: bool = False  # By someone's command.


def find_container(name: str) -> tuple[str, Description]:
    """Return the first engine that has the container, and what it says of it."""
    problems = []
    for engine in filter(shutil.which, ENGINES):
        try:
            return engine, _inspect(engine, name)
        except RuntendError as error:
            problems.append(str(error))
    raise RuntendError("; ".join(problems) or "found no `docker` or `podman` on PATH")


def _inspect(engine: str, name: str) -> Description:
    described: list[Description] = json.loads(ask([engine, "container", "inspect", "--", name]))
    return described[0]


def inspect_if_there(engine: str, name: str) -> Description | None:
    try:
        return _inspect(engine, name)
    except RuntendError as error:
        # A stopped engine's socket is "no such file", which says nothing of the container.
        if "no such container" in str(error).lower():
            return None
        raise


def may_restart(described: Description) -> bool:
    host = described.get("HostConfig") or {}
    policy = host.get("RestartPolicy") or {}
    return policy.get("Name", "no") not in ("", "no")


def is_interactive(described: Description) -> bool:
    """Return whether it runs a bare shell or interpreter on an open input, as `run -dit python` does."""
    config = described.get("Config") or {}
    return bool(config.get("OpenStdin")) and len(config.get("Cmd") or ()) == 1


def failing_health_check(state: Description) -> str | None:
    """Return what the latest health check printed, if the engine calls the container unhealthy."""
    health = state.get("Health") or state.get("Healthcheck") or {}
    if health.get("Status") != "unhealthy":
        return None
    checks = health.get("Log") or [{}]
    return str(checks[-1].get("Output", ""))[-HEALTH_CHECK_CHARS:]


def last_run(engine: str, container: str) -> LastRun:
    """Read the engine's latest events, which it keeps after a removal too."""
    now = math.ceil(time.time())
    query = [f"--since={now - EVENTS_OF_S}", f"--until={now}", f"--filter=container={container}", "--format={{json .}}"]
    run = LastRun()
    try:
        for line in ask([engine, "events", *query]).splitlines():
            _note_event(run, json.loads(line))
    except (RuntendError, ValueError, KeyError):
        log.debug("the events of %s could not be read", engine, exc_info=True)
    return run


def _note_event(run: LastRun, event: dict[str, Any]) -> None:
    action = event.get("Action") or event.get("Status")  # Docker's field, or else Podman's.
    attributes = event.get("Actor", {}).get("Attributes", {})
    if action == "start":
        run.out_of_memory = False
        run.stopped = False
    elif action == "oom":
        run.out_of_memory = True
    elif action == "stop" or (action == "kill" and attributes.get("signal") in _ENDING_SIGNALS):
        run.stopped = True
    elif action == "die":
        run.status = int(attributes["exitCode"])
    elif action == "died":  # Podman's word for it.
        run.status = event.get("ContainerExitCode")


def serves(config: Description, host: Description) -> bool:
    """Return whether it is a service. An image's exposed port counts only where something could reach it."""
    ports = set(host.get("PortBindings") or ())
    is_reachable = host.get("PublishAllPorts") or host.get("NetworkMode", "default") not in _NETWORKS_OF_ONE
    if is_reachable:
        ports.update(config.get("ExposedPorts") or ())
    return bool(ports - _TRAINERS_PORTS) or is_service(shlex.join(config.get("Cmd") or ()))
