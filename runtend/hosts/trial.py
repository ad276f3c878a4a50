"""For `runtend doctor`: proves that a reminder reaches a model through a host's adapter and the real host."""

import os
import re
import secrets
import shlex
import subprocess
import tempfile
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from subprocess import CompletedProcess

from runtend.errors import RuntendError
from runtend.hosts.scripted_model import Call, Request, ScriptedModel
from runtend.link.bridge.registry import Registry
from runtend.link.connection.client import Client
from runtend.protocol.events import TRIAL_PURPOSE
from runtend.system.home import Home
from runtend.text.display import brief

PATIENCE_S = 40  # On a busy machine, the link alone can take half of this to start.
_JOB_ID = re.compile(r"in background with ID: (\w+)")

Launch = Callable[[Path, str], CompletedProcess[str]]  # In a scratch home, against the model at that address.


def plain_environment() -> dict[str, str]:
    """Ours alone, so that the host has none of the user's keys or sessions, and spends none of their credit."""
    kept = ("RUNTEND_", "PATH", "SSL_CERT_", "LANG", "TMPDIR")
    proxies = {name: value for name, value in os.environ.items() if name.lower().endswith("_proxy")}
    no_proxy = ",".join(filter(None, [os.environ.get("no_proxy") or os.environ.get("NO_PROXY"), "127.0.0.1"]))
    ours = {name: value for name, value in os.environ.items() if name.startswith(kept)}
    return ours | proxies | {"no_proxy": no_proxy, "NO_PROXY": no_proxy}


class Trial:
    """Plays the model: it has a planted fault watched, and keeps its turn going until the reminder comes."""

    def __init__(
        self, tool: Callable[[str, dict[str, object]], Call], background: Callable[[str], Call] | None = None
    ) -> None:
        """With `background`, which starts a command as the host's job, the fault is in that job's output."""
        self._tool = tool
        self._background = background
        self._marker = secrets.token_hex(4)
        self._session: str | None = None
        self._loaded = self._watching = self._arrived = self._job_unseen = False
        self._asked = 0
        self._deadline = 0.0

    def run(self, launch: Launch, client: Client) -> None:
        with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch, ScriptedModel(self._reply) as model:
            self._log = Path(scratch, "trial.log")
            self._log.write_text(f"trial {self._marker}: No space left on device\n")
            try:
                done = launch(Path(scratch), model.url)
            finally:
                if self._session:
                    forget(self._session, client)
                    Registry(Home.from_environment(), self._session).delete()
        if not self._loaded:
            raise RuntendError(
                f"the plugin did not load; is RUNTEND_DISABLE set? The host said: {brief(done.stderr, 300)}"
            )
        if self._job_unseen:
            raise RuntendError("runtend cannot see this version's background jobs, so none is watched; upgrade runtend")
        if not self._arrived:
            raise RuntendError("the plugin loaded, but no reminder reached the model; check link.exclude")

    def _reply(self, request: Request) -> Call | str:
        self._session = self._session or next(
            (value for name, value in request.headers.items() if name.lower().endswith("session-id")), None
        )
        if not self._loaded:
            self._asked += 1
            if "watch_job" not in str(request.body["tools"]):  # A smaller tool surface hides ours at first.
                if self._asked < 3:
                    return self._tool("watch_status", {})
                return "done"
            self._loaded = True
            self._deadline = time.monotonic() + PATIENCE_S
            if self._background:
                log = shlex.quote(str(self._log))
                return self._background(f"cat {log}; while [ -e {log} ]; do sleep 0.2; done")
        if not self._watching:
            self._watching = True
            job = _JOB_ID.search(request.conversation)  # There is none where the user's admin bars commands.
            if job:
                source = {"job_id": job[1]}
            else:
                source = {"log_paths": [str(self._log)]}
            return self._tool("watch_job", {"purpose": TRIAL_PURPOSE, **source})
        self._arrived = bool(re.search(rf"\[runtend\] reminder.{{0,900}}{self._marker}", request.conversation))
        self._job_unseen = "JOB_NOT_FOUND" in request.conversation
        if self._arrived or self._job_unseen or time.monotonic() > self._deadline:
            self._log.unlink(missing_ok=True)  # This ends the job, which the host would wait for.
            return "done"
        time.sleep(0.3)
        return self._tool("observer_status", {})  # Any call keeps the turn going.


def forget(session: str, client: Client) -> None:
    """A planted fault must not stay on the monitor, where it would pass for a real one."""
    with suppress(RuntendError):  # The session never got there, or the trial has already failed for the same cause.
        client.call("DELETE", f"/v1/sessions/{session}")


def run_host(command: list[str], environ: dict[str, str], cwd: Path | None = None) -> subprocess.CompletedProcess[str]:
    try:
        return subprocess.run(
            command, env=environ, cwd=cwd, stdin=subprocess.DEVNULL, capture_output=True, text=True, timeout=90
        )
    except subprocess.TimeoutExpired:
        raise RuntendError(
            f"`{Path(command[0]).name}` did not finish in 90 s; see whether it works by itself"
        ) from None
