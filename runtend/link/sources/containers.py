"""A Docker or Podman container: its state, and its log."""

import json
import math
import os
import re
import shlex
import shutil
import subprocess
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from runtend.errors import RuntendError
from runtend.link.processes.exit_status import killing_signal
from runtend.link.sources.remote import End, ask
from runtend.protocol.events import Scheduled, Seconds
from runtend.text.commands import hands_off, is_service

ENGINES = ("docker", "podman")
EARLIER_LINES = 200
STOPPED = (137, 143)  # What `stop` and `rm -f` leave.
EVENTS_OF_S = 3600
_TRAINERS_PORTS = {"22/tcp", "6006/tcp", "8888/tcp"}  # For SSH, TensorBoard and Jupyter, beside the training.
_NETWORKS_OF_ONE = ("default", "bridge", "none", "pasta", "slirp4netns")  # No other container finds it by name there.
_ID = re.compile(r"^[0-9a-f]{64}(?=\r?$)", re.MULTILINE)


def started_container(command: str, output: str) -> tuple[str, str] | None:
    """The engine and the id, after `docker run -d`."""
    engine, _, verb = (hands_off(command) or "").partition(" ")
    if engine in ENGINES and verb == "run" and (found := _ID.search(output)):
        return (engine, found[0])
    return None


class Container:
    every_s: Seconds = 3
    submitted_at = 0.0  # It has no log files to tell apart by age.

    def __init__(self, name: str, engine: str | None = None) -> None:
        """`engine` is given when it has just started the container, which may already have removed itself."""
        self.logs: list[str] = []
        self.output: Callable[[bytes], None] = lambda _: None
        if engine:
            self._engine = engine
            described = _inspect_if_there(engine, name)
        else:
            self._engine, described = _find(name)
        self.is_removed = described is None
        described = described or {"Id": name, "Name": name[:12]}
        self._id = described["Id"]
        self.name = f"container {described['Name'].lstrip('/')}"
        config = described.get("Config") or {}
        host = described.get("HostConfig") or {}
        self.command = " ".join([config.get("Image", ""), *(config.get("Cmd") or ())])
        self.serves = _serves(config, host)
        self._restarts = (host.get("RestartPolicy") or {}).get("Name", "no") not in ("", "no")
        self._children: dict[str, subprocess.Popen[bytes]] = {}  # By the engine's subcommand.
        self._reading: threading.Thread | None = None
        self._read_until: float | None = None
        self._finished_at: str | None = None

    def look(self) -> Scheduled | End:
        described = _inspect_if_there(self._engine, self._id)
        if not described:
            return self._end_of_removed()
        state = described["State"]
        status = state["Status"]
        health = state.get("Health") or state.get("Healthcheck") or {}
        if status == "running":
            self._keep_waiting()
        if not self._reading or (status == "running" and not self._reading.is_alive()):
            self._reading = threading.Thread(target=self._read_log, daemon=True)
            self._reading.start()
        over = status in ("exited", "stopped", "dead")
        # Podman shows a container as exited for a moment before it restarts it.
        if over and (self._finished_at == state.get("FinishedAt") or not self._restarts):
            self._reading.join(5)
            return _end(state.get("ExitCode"), out_of_memory=bool(state.get("OOMKilled")))
        if over:
            self._finished_at = state.get("FinishedAt")
        else:
            self._finished_at = None
        checks = health.get("Log") or [{}]
        return Scheduled(
            state=status,
            waiting=status in ("created", "paused"),
            ending=over or status in ("restarting", "removing", "stopping"),
            restarts=described.get("RestartCount", 0),
            unhealthy=str(checks[-1].get("Output", ""))[-1000:] if health.get("Status") == "unhealthy" else None,
        )

    def stop(self) -> None:
        ask([self._engine, "stop", self._id])

    def close(self) -> None:
        for child in list(self._children.values()):
            child.kill()
            child.wait()

    def _keep_waiting(self) -> None:
        """With --rm, whoever is already waiting learns the exit status. A restart, or the engine's, ends that wait."""
        if waiting := self._children.get("wait"):
            if waiting.poll() is None:
                return
            waiting.communicate()
        self._start("wait", self._id)

    def _end_of_removed(self) -> End:
        status, out_of_memory = _last_events(self._engine, self._id)
        if status is None:
            status = self._waited_status()
        end = _end(status, out_of_memory=out_of_memory)
        if status and not self._reading and "words" not in end:
            end["words"] = f"failed with exit status {status}, and was removed before its log could be read"
        return end

    def _start(self, *arguments: str) -> "subprocess.Popen[bytes]":
        child = subprocess.Popen(
            [self._engine, *arguments], stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.STDOUT
        )
        self._children[arguments[0]] = child
        return child

    def _read_log(self) -> None:
        """It ends whenever the container stops, even if that is only to restart."""
        if self._read_until:
            since = f"--since={self._read_until:.3f}"
        else:
            since = f"--tail={EARLIER_LINES}"
        with self._start("logs", "--follow", since, self._id) as child:
            while child.stdout and (data := os.read(child.stdout.fileno(), 1 << 16)):
                self.output(data)
        self._read_until = time.time()

    def _waited_status(self) -> int | None:
        if waiting := self._children.get("wait"):
            with suppress(subprocess.TimeoutExpired, ValueError):
                return int(waiting.communicate(timeout=2)[0])
        return None


def _find(name: str) -> tuple[str, Any]:
    """Gives the first engine that has the container, and what it says of it."""
    problems = []
    for engine in filter(shutil.which, ENGINES):
        try:
            return engine, _inspect(engine, name)
        except RuntendError as error:
            problems.append(str(error))
    raise RuntendError("; ".join(problems) or "found no `docker` or `podman` on PATH")


def _inspect(engine: str, name: str) -> Any:
    return json.loads(ask([engine, "container", "inspect", "--", name]))[0]


def _inspect_if_there(engine: str, name: str) -> Any:
    try:
        return _inspect(engine, name)
    except RuntendError as error:
        # A stopped engine's socket is "no such file", which says nothing of the container.
        if "no such container" in str(error).lower():
            return None
        raise


def _last_events(engine: str, container: str) -> tuple[int | None, bool]:
    """Gives the exit status, and whether memory ran out. An engine keeps its latest events after a removal."""
    now = math.ceil(time.time())
    query = [f"--since={now - EVENTS_OF_S}", f"--until={now}", f"--filter=container={container}", "--format={{json .}}"]
    status: int | None = None
    out_of_memory = False
    with suppress(RuntendError, ValueError, KeyError):
        for event in map(json.loads, ask([engine, "events", *query]).splitlines()):
            if event.get("Action") in ("start", "oom"):
                out_of_memory = event["Action"] == "oom"
            elif event.get("Action") == "die":
                status = int(event["Actor"]["Attributes"]["exitCode"])
            elif event.get("Status") == "died":  # Podman's word for it.
                status = event.get("ContainerExitCode")
    return status, out_of_memory


def _serves(config: dict[str, Any], host: dict[str, Any]) -> bool:
    """An image's exposed port counts only where something could reach it."""
    ports = set(host.get("PortBindings") or ())
    if host.get("PublishAllPorts") or host.get("NetworkMode", "default") not in _NETWORKS_OF_ONE:
        ports.update(config.get("ExposedPorts") or ())
    return bool(ports - _TRAINERS_PORTS) or is_service(shlex.join(config.get("Cmd") or ()))


def _end(status: int | None, *, out_of_memory: bool) -> End:
    if out_of_memory and status:
        return {"how": "exited", "exit_code": status, "signal": "SIGKILL", "words": "ran out of memory (OOMKilled)"}
    if status in STOPPED:
        return {"how": "interrupted", "exit_code": status, "words": f"was stopped, with exit status {status}"}
    if status is None or status < 0:
        return {"how": "vanished"}
    return {"how": "exited", "exit_code": status, "signal": killing_signal(status)}
