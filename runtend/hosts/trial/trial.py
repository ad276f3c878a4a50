"""Plays the model in a real host: it has a planted fault watched, and keeps its turn going until the reminder comes."""

import logging
import os
import re
import secrets
import shlex
import tempfile
import time
from abc import ABC, abstractmethod
from pathlib import Path
from subprocess import CompletedProcess

from runtend.errors import RuntendError
from runtend.hosts.trial.scripted_model import ScriptedModel
from runtend.hosts.trial.wire_format import Request, ScriptedCall
from runtend.link.bridge.saved_watches import SavedWatches
from runtend.link.connection.client import Client
from runtend.protocol.events import TRIAL_PURPOSE
from runtend.system.home import Home
from runtend.text.display import brief

log = logging.getLogger(__name__)

PATIENCE_S = 40  # On a busy machine, the link alone can take half of this to start.
STEP_S = 0.3
STEPS_TO_LOAD = 3  # A smaller tool surface hides our tools at first.
_KEPT_VARIABLES = ("RUNTEND_", "PATH", "SSL_CERT_", "LANG", "TMPDIR")


class Trial(ABC):
    """A host's subclass says how to start that host, and how its model calls a tool."""

    wire_format: type[Request]

    def __init__(self) -> None:
        self._marker = secrets.token_hex(4)
        self._session: str | None = None
        self._steps_unloaded = 0
        self._deadline = 0.0
        self._loaded = False
        self._watching = False
        self._arrived = False
        self._job_unseen = False

    @abstractmethod
    def launch(self, scratch: Path, model_url: str) -> CompletedProcess[str]:
        """Run one turn in `act` mode, with a home in that folder, against the model at that address."""

    def call(self, tool: str, arguments: dict[str, object]) -> ScriptedCall:
        """Return the call of one of runtend's tools."""
        return ScriptedCall(tool, arguments)

    def start_job(self, command: str) -> ScriptedCall | None:
        """Return the call that starts a job of the host's. With none, the fault is watched in a log file."""
        return None

    def started_job(self, conversation: str) -> str | None:
        """Return the id of the job that `start_job` started, if the host has given one."""
        return None

    def remark(self) -> str | None:
        """Return anything more that `doctor` should say of a host that has passed."""
        return None

    def run(self, client: Client) -> None:
        """Raise `RuntendError` unless a reminder reaches the model."""
        with (
            tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch,
            ScriptedModel(self._reply, self.wire_format) as model,
        ):
            self._log = Path(scratch, "trial.log")
            self._log.write_text(f"trial {self._marker}: No space left on device\n")
            try:
                done = self.launch(Path(scratch), model.url)
            finally:
                if self._session:
                    forget(self._session, client)
                    SavedWatches(Home.from_environment(), self._session).delete()

        if not self._loaded:
            said = brief(done.stderr, 300)
            raise RuntendError(f"the plugin did not load; is RUNTEND_DISABLE set? The host said: {said}")
        if self._job_unseen:
            raise RuntendError("runtend cannot see this version's background jobs, so none is watched; upgrade runtend")
        if not self._arrived:
            raise RuntendError("the plugin loaded, but no reminder reached the model; check link.exclude")

    def _reply(self, request: Request) -> ScriptedCall | str:
        if not self._session:
            self._session = _session_of(request)
        if not self._loaded:
            return self._begin(request)
        if not self._watching:
            return self._watch(request)
        return self._wait_for_reminder(request)

    def _begin(self, request: Request) -> ScriptedCall | str:
        if "watch_job" not in str(request.body["tools"]):
            self._steps_unloaded += 1
            if self._steps_unloaded < STEPS_TO_LOAD:
                return self.call("watch_status", {})
            return "done"

        self._loaded = True
        self._deadline = time.monotonic() + PATIENCE_S
        path = shlex.quote(str(self._log))
        return self.start_job(f"cat {path}; while [ -e {path} ]; do sleep 0.2; done") or self._watch(request)

    def _watch(self, request: Request) -> ScriptedCall:
        self._watching = True
        job = self.started_job(request.conversation)
        if job:
            return self.call("watch_job", {"purpose": TRIAL_PURPOSE, "job_id": job})
        return self.call("watch_job", {"purpose": TRIAL_PURPOSE, "log_paths": [str(self._log)]})

    def _wait_for_reminder(self, request: Request) -> ScriptedCall | str:
        self._arrived = bool(re.search(rf"\[runtend\] reminder.{{0,900}}{self._marker}", request.conversation))
        self._job_unseen = "JOB_NOT_FOUND" in request.conversation
        if self._arrived or self._job_unseen or time.monotonic() > self._deadline:
            self._log.unlink(missing_ok=True)  # This ends the job, which the host would wait for.
            return "done"
        time.sleep(STEP_S)
        return self.call("observer_status", {})  # Any call keeps the turn going.


def plain_environment() -> dict[str, str]:
    """Return an environment with none of the user's keys or sessions, so that a host spends none of their credit."""
    environ = {}
    for name, value in os.environ.items():
        if name.startswith(_KEPT_VARIABLES) or name.lower().endswith("_proxy"):
            environ[name] = value

    no_proxy = "127.0.0.1"
    users_own = os.environ.get("no_proxy") or os.environ.get("NO_PROXY")
    if users_own:
        no_proxy = f"{users_own},{no_proxy}"
    return environ | {"no_proxy": no_proxy, "NO_PROXY": no_proxy}


def forget(session: str, client: Client) -> None:
    """Delete a trial's session from the monitor, where its planted fault would pass for a real one."""
    try:
        client.forget_session(session)
    except RuntendError:  # The session never got there, or the trial has already failed for the same cause.
        log.debug("a trial's session was not deleted", exc_info=True)


def _session_of(request: Request) -> str | None:
    for name, value in request.headers.items():
        if name.lower().endswith("session-id"):
            return value
    return None
