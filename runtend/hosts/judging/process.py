"""Runs a host's program for one question, apart from any session."""

import json
import os
import re
import subprocess
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from runtend.hosts.registry import HOSTS
from runtend.link.processes.stopper import stop_tree
from runtend.link.sessions.host_judge import HostCallError
from runtend.protocol.events import Seconds
from runtend.system.process import ProcessId

SHOWN_ERROR_CHARS = 500


@dataclass(frozen=True)
class Printed:
    stdout: str
    stderr: str

    @property
    def last_errors(self) -> str:
        return self.stderr[-SHOWN_ERROR_CHARS:]

    def json_rows(self) -> list[dict[str, Any]]:
        """Return the objects on standard output, where a line may hold one, a list of them, or anything else."""
        values = []
        for line in self.stdout.split("\n"):
            try:
                parsed = json.loads(line)
            except ValueError:
                continue
            if isinstance(parsed, list):
                values.extend(parsed)
            else:
                values.append(parsed)
        return [value for value in values if isinstance(value, dict)]


def run_apart(
    command: Sequence[str], given: str | None, timeout_s: Seconds, environ: Mapping[str, str], folder: str
) -> Printed:
    """Run the command with `given` as its input, or with an input that stays open if that is None."""
    environ = _outside_any_session(environ) | {"RUNTEND_DISABLE": "1"}
    reader, writer = os.pipe()
    if given is None:
        stdin = reader
    else:
        stdin = subprocess.PIPE

    try:
        with subprocess.Popen(
            command,
            stdin=stdin,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            cwd=folder,
            env=environ,
            encoding="utf-8",
            errors="replace",
            start_new_session=True,  # It must not get the person's Ctrl-C, or read their terminal.
        ) as process:
            try:
                stdout, stderr = process.communicate(given, timeout_s)
            except subprocess.TimeoutExpired:
                root = ProcessId.of(process.pid)
                if root:
                    stop_tree(root, mark=None)
                raise HostCallError(f"{Path(command[0]).name} did not answer in time", "slow") from None
    except OSError as error:
        raise HostCallError(str(error), "no_host") from None
    finally:
        os.close(reader)
        os.close(writer)
    return Printed(stdout, stderr)


def without(variable: str, environ: Mapping[str, str]) -> dict[str, str]:
    return {name: value for name, value in environ.items() if name != variable}


def _outside_any_session(environ: Mapping[str, str]) -> dict[str, str]:
    patterns = []
    for host in HOSTS:
        patterns.append(host.session_variable)
        patterns.extend(host.other_session_variables)
    of_a_session = re.compile("|".join(patterns))
    return {name: value for name, value in environ.items() if not of_a_session.fullmatch(name)}
