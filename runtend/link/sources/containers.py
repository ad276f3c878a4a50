"""A Docker or Podman container: its state, and its log."""

import logging
import os
import re
import subprocess
import threading
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import dropwhile
from pathlib import Path

from runtend.errors import RuntendError
from runtend.link.processes.exit_status import killing_signal
from runtend.link.sources.container_answers import (
    ENGINES,
    LastRun,
    failing_health_check,
    find_container,
    inspect_if_there,
    is_interactive,
    last_run,
    may_restart,
    serves,
)
from runtend.link.sources.job import End, RemoteJob, ask
from runtend.protocol.events import Scheduled, Timestamp
from runtend.system.home import Home
from runtend.text.commands import hands_off
from runtend.text.shell import simple_commands

log = logging.getLogger(__name__)

EARLIER_LINES = 200
REST_OF_LOG_S = 5
SHORT_ID_CHARS = 12
READ_BYTES = 64 * 1024
STOPPED_STATUSES = (137, 143)  # What `stop` and `rm -f` leave, unless the program catches the signal.
_EXITED = ("exited", "stopped", "dead")
_ENDING_SUBCOMMANDS = ("wait", "stop", "kill", "rm")
_ID = re.compile(r"^[0-9a-f]{64}(?=\r?$)", re.MULTILINE)


class Container(RemoteJob):
    """Its id is `ID;ENGINE` if a command has just started it. A name that a person gives is sought in each engine."""

    STREAMS_OUTPUT = True
    OUTLASTS_SESSION = False  # A database is left running every day, and goes down with its engine or its machine.

    def __init__(self, job_id: str, home: Home, folder: Path) -> None:
        super().__init__(job_id, home, folder)
        self._container, _, self._engine = job_id.partition(";")
        self.name = f"container {self._container[:SHORT_ID_CHARS]}"
        # What an agent starts and leaves is mostly a database or a sandbox, which need publish no port to be one.
        self.is_service = True
        self._was_asked_for = False  # This stays false for one that an agent has started.
        self._finished_at: str | None = None
        self._reading: threading.Thread | None = None
        self._read_until: Timestamp | None = None
        self._children: dict[str, subprocess.Popen[bytes]] = {}  # By the engine's subcommand.
        self._starting = threading.Lock()
        self._closed = False

    @classmethod
    def is_submitted_by(cls, command: str) -> bool:
        return _engine_that_detaches(command) is not None

    @classmethod
    def submitted_ids(cls, command: str, output: str) -> list[str]:
        engine = _engine_that_detaches(command)
        runs = [part for part in simple_commands(command) if part.program == engine and "run" in part.arguments]
        # A `docker network create` before them prints such an id too.
        last_ids = _ID.findall(output)[-len(runs) :]
        return [f"{container};{engine}" for container in last_ids]

    @classmethod
    def submitter_sees_it_through(cls, command: str) -> bool:
        calls = [part.arguments for part in simple_commands(command) if part.program in ENGINES]
        from_the_run_on = dropwhile(lambda arguments: "run" not in arguments, calls)
        return any(_subcommand(arguments) in _ENDING_SUBCOMMANDS for arguments in from_the_run_on)

    @classmethod
    def parse_id(cls, text: str) -> str:
        if ";" in text:
            raise ValueError("a container's name has no `;`")
        return text

    def identify(self) -> None:
        self._was_asked_for = True
        if self._engine:
            described = inspect_if_there(self._engine, self._container)
        else:
            self._engine, described = find_container(self._container)
        if described is None:
            self.is_gone = True
            self.is_service = False
            return

        config = described.get("Config") or {}
        self._container = described["Id"]
        self.id = f"{self._container};{self._engine}"  # Its name may be given to another container later.
        self.name = f"container {described['Name'].lstrip('/')}"
        self.command = " ".join([config.get("Image", ""), *(config.get("Cmd") or ())])
        self.is_service = serves(config, described.get("HostConfig") or {})

    def look(self) -> Scheduled | End:
        try:
            return self._look()
        except RuntendError:
            if self._was_asked_for:
                raise
            # The agent may have used `sudo`, or its user may have quit the engine. Neither is news for it.
            log.debug("%s is out of sight", self.name, exc_info=True)
            return End("detached")

    def stop(self) -> None:
        ask([self._engine, "stop", self._container])

    def close(self) -> None:
        with self._starting:
            self._closed = True
        for child in self._children.values():
            child.kill()
            child.wait()

    def _look(self) -> Scheduled | End:
        described = inspect_if_there(self._engine, self._container)
        if described is None:
            return self._end_of_removed()
        if not self._was_asked_for and is_interactive(described):
            return End("detached")  # It is a sandbox for `exec`, whose prompt nobody is meant to answer.

        state = described["State"]
        status = state["Status"]
        if status == "running":
            self._keep_waiting()
        reading = self._keep_reading(is_running=status == "running")

        has_exited = status in _EXITED
        if not has_exited:
            self._finished_at = None
        elif may_restart(described) and self._finished_at != state.get("FinishedAt"):
            # Podman shows a container as exited for a moment before it restarts it, so this takes a second look.
            self._finished_at = state.get("FinishedAt")
        else:
            reading.join(REST_OF_LOG_S)
            stopped = last_run(self._engine, self._container).stopped
            # During a `restart`, the exit status would be of one run and the events of the next.
            if not self._has_started_again():
                return _end(LastRun(state.get("ExitCode"), bool(state.get("OOMKilled")), stopped))

        return Scheduled(
            state=status,
            waiting=status in ("created", "paused"),
            ending=has_exited or status in ("restarting", "removing", "stopping"),
            restarts=described.get("RestartCount", 0),
            unhealthy=failing_health_check(state),
        )

    def _has_started_again(self) -> bool:
        described = inspect_if_there(self._engine, self._container)
        return described is not None and described["State"]["Status"] == "running"

    def _keep_waiting(self) -> None:
        """Keep a `wait` running: under --rm, it alone is sure to learn the exit status. A restart ends it."""
        waiting = self._children.get("wait")
        if waiting:
            if waiting.poll() is None:
                return
            waiting.communicate()
        self._start("wait", self._container)

    def _keep_reading(self, *, is_running: bool) -> threading.Thread:
        """Return the thread that reads the log. It ends whenever the container stops, even only to restart."""
        if not self._reading or (is_running and not self._reading.is_alive()):
            self._reading = threading.Thread(target=self._read_log, daemon=True)
            self._reading.start()
        return self._reading

    def _read_log(self) -> None:
        if self._read_until:
            since = f"--since={self._read_until:.3f}"
        else:
            since = f"--tail={EARLIER_LINES}"
        child = self._start("logs", "--follow", since, self._container)
        if not child or not child.stdout:
            return

        with child:
            while data := os.read(child.stdout.fileno(), READ_BYTES):
                self.write_output(data)
        self._read_until = time.time()

    def _start(self, *arguments: str) -> "subprocess.Popen[bytes] | None":
        """Start one of the engine's commands, unless the watch has been closed during this look."""
        with self._starting:
            if self._closed:
                return None
            child = subprocess.Popen(
                [self._engine, *arguments], stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.STDOUT
            )
            self._children[arguments[0]] = child
            return child

    def _end_of_removed(self) -> End:
        run = last_run(self._engine, self._container)
        if run.status is None:
            run.status = self._waited_status()
        if run.status is None and not self._was_asked_for:
            # It never started, or the agent ran it on another machine's engine.
            return End("detached", words="is no longer watched: the engine here does not know it")

        end = _end(run)
        if run.status and not self._reading and not end.words:
            words = f"failed with exit status {run.status}, and was removed before its log could be read"
            return replace(end, words=words)
        return end

    def _waited_status(self) -> int | None:
        waiting = self._children.get("wait")
        if waiting:
            with suppress(subprocess.TimeoutExpired, ValueError):
                printed, _ = waiting.communicate(timeout=2)
                return int(printed)
        return None


def _engine_that_detaches(command: str) -> str | None:
    """Return the engine, if the command is its `run -d`."""
    engine, _, verb = (hands_off(command) or "").partition(" ")
    if engine in ENGINES and verb == "run":
        return engine
    return None


def _subcommand(arguments: Sequence[str]) -> str:
    """Return `rm` for both `docker rm` and `docker container rm`."""
    return next((word for word in arguments if word != "container"), "")


def _end(run: LastRun) -> End:
    status = run.status
    if status is None or status < 0:
        if run.stopped:
            return End("interrupted", words="was stopped")
        return End("vanished")
    if run.out_of_memory and status and not run.stopped:
        return End("exited", status, "SIGKILL", "ran out of memory (OOMKilled)")
    # A program that catches the signal may exit with any status.
    if run.stopped or status in STOPPED_STATUSES:
        return End("interrupted", status, words=f"was stopped, with exit status {status}")
    return End("exited", status, killing_signal(status))
