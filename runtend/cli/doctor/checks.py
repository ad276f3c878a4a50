"""Checks each piece in turn, and says what to do about the first that fails."""

import os
import platform
import queue
import shlex
import shutil
import subprocess
import sys
import tempfile
import time
import traceback
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from subprocess import DEVNULL, PIPE

import psutil

from runtend import __version__
from runtend.compat import HAS_MONITOR
from runtend.errors import RefusedError, RuntendError, UnreachableError
from runtend.hosts.installations import INSTALLATIONS
from runtend.hosts.models import ask_installed
from runtend.hosts.tap.scripts import loading_variables, scripts
from runtend.hosts.trial import forget, plain_environment
from runtend.hosts.versions import version_of
from runtend.link.connection.client import Client
from runtend.link.connection.target import choose_target
from runtend.link.desktop import describe_desktop
from runtend.link.link import Link
from runtend.link.processes.files.found_files import Past
from runtend.link.processes.inspection import try_sight
from runtend.link.processes.stopper import stop_tree
from runtend.link.processes.taps import copies_folder, switch_taps
from runtend.link.processes.tree import Tree
from runtend.link.reading.intake import Intake
from runtend.link.sessions.host_judge import put_question
from runtend.link.watch import LinkWatch, new_id
from runtend.protocol.checks import Verdict
from runtend.protocol.events import TRIAL_PURPOSE, Ended, Output, SessionOpened, Started
from runtend.protocol.judging import TRIAL_EVIDENCE, HostQuestion
from runtend.protocol.messages import Message
from runtend.protocol.settings import LinkSettings, Settings
from runtend.system.home import Home
from runtend.system.process import ProcessId
from runtend.system.settings_file import load_settings
from runtend.system.spawning import start_detached
from runtend.system.waiting import wait_until
from runtend.text.secrets import Redactor

ROUND_TRIP_S = 20


@dataclass(frozen=True)
class Result:
    name: str
    ok: bool
    words: str


class Doctor:
    def __init__(self, home: Home) -> None:
        self._home = home
        self._settings = Settings()
        self._on_server = bool(os.environ.get("RUNTEND_SECRETS"))  # Only a deployment's own services are given these.
        self._received: queue.Queue[Message] = queue.Queue()

    def examine(self) -> Iterator[Result]:
        """Up to the hosts, each step needs those before it, so a failure ends the list."""
        steps: dict[str, Callable[[], str]] = {
            "settings": self._check_settings,
            "monitor": self._check_monitor,
            "round trip": self._check_round_trip,
            "judge": self._check_judge,
        }
        with tempfile.TemporaryDirectory(prefix="runtend-", ignore_cleanup_errors=True) as scratch:
            self._scratch = Path(scratch)
            for name, step in steps.items():
                yield (result := _try(name, step))
                if not result.ok:
                    return
        yield _try("destinations", self._check_destinations)
        if self._on_server:
            yield Result("hosts", True, "not checked on the server; run `runtend doctor` where the agents run")
            return
        yield _try("processes", try_sight)
        yield _try("files", _check_files)
        yield _try("stopping", _check_stopping)
        yield _try("detaching", _check_detaching)
        yield _try("tools", _check_tools)
        yield _try("filters", self._check_filters)
        for name in INSTALLATIONS:
            yield _try(name, partial(self._check_host, name))

    def deliver(self, message: Message) -> None:
        self._received.put(message)

    def withdraw(self, message: Message) -> None:
        """Nothing is shown, so there is nothing to take back."""

    def notify(self, text: str) -> None:
        """The step that is waiting reports its own failure."""

    def _check_settings(self) -> str:
        self._settings = load_settings(self._home)
        if self._on_server and not os.environ.get("RUNTEND_URL"):  # It would start a second monitor, and check that.
            raise RuntendError("RUNTEND_URL is not set in this service; run `docker compose exec api runtend doctor`")
        target = choose_target(self._home)
        if self._on_server:  # Its home is a read-only folder of settings, and no link spools there.
            target = replace(target, make_spools=lambda: self._scratch)
        self._client = Client(target)
        file = self._home.settings_file
        if file.exists():
            return f"read {file}"
        return f"defaults; there is no {file}"

    def _check_monitor(self) -> str:
        target = self._client.target
        if target.local and (problem := target.local.cannot_run(self._settings)):
            raise RuntendError(problem)
        try:
            self._client.wait_for_monitor()
            user = self._client.call("GET", "/v1/status")["user"]
        except (RefusedError, UnreachableError) as error:
            raise RuntendError(f"{error}; {self._advice_on(error)}") from None
        if target.local and target.local.has_other_settings():
            raise RuntendError("it was started with other RUNTEND_ settings; run `runtend down` to apply yours")
        return f"{target.name}, as {user}"

    def _advice_on(self, error: RefusedError | UnreachableError) -> str:
        if self._on_server:
            return "`docker compose logs api redis` should say why"
        if self._client.target.local:
            return "`runtend up` shows why"
        if isinstance(error, RefusedError):
            if error.status == 401:
                return "ask an admin for a new token"
            return "check RUNTEND_URL"
        return "check RUNTEND_URL, and that the monitor is up"

    def _check_round_trip(self) -> str:
        link = Link(self._client, self._settings, self)
        session = new_id("doctor")
        began = time.time()
        watch = LinkWatch(Intake(new_id("w"), Redactor(environ=os.environ)), began)
        watch.add_pipe("doctor").write(f"{watch.id}: OSError: No space left on device (a trial)\n".encode())
        watch.start(Started(at=began, watch=watch.id, session=session, purpose=TRIAL_PURPOSE, ask_judge="never"))
        link.open_session(SessionOpened(at=began, session=session, host="terminal", mode="act"))
        link.add(watch)
        link.start()
        try:
            message = self._received.get(timeout=ROUND_TRIP_S)
            took_s = time.time() - began
            link.seen(message.id)
        except queue.Empty:
            local = self._client.target.local
            if local:
                advice = f"{local.log_file} should say why"
            else:
                advice = "check the `digest` workers"
            raise RuntendError(f"a planted fault brought no reminder; {advice}") from None
        finally:
            link.end(Ended(watch=watch.id, at=time.time(), how="detached"))
            link.leave(watch.id, patience_s=2)
            forget(session, self._client)
        return f"a planted fault came back as a reminder in {took_s:.2f} s"

    def _check_judge(self) -> str:
        if self._settings.judge.provider == "host" and not self._on_server:
            question = HostQuestion(id="doctor", about="job", evidence=TRIAL_EVIDENCE, timeout_s=60)
            answer = put_question(ask_installed, question, question.timeout_s, Redactor())
            return f"your host's model ({answer.model}) answered, using {answer.tokens} tokens"
        verdict = Verdict.model_validate(self._client.call("POST", "/v1/judge/test", wait_s=620))
        if verdict.failure:
            raise RuntendError(f"{verdict.by}: {verdict.failure}")
        if verdict.by == "rules":
            hint = "; `runtend install HOST --judge host` uses your agent's model"
            return "none is set, so rules work alone" + hint * (not self._on_server)
        return f"{verdict.by} ({verdict.model}) answered a worker's call, using {verdict.tokens} tokens"

    def _check_destinations(self) -> str:
        """A test in a team's chat for each run of this would be a nuisance, so there only the address is checked."""
        send = self._client.target.local is not None
        tried = self._client.call("POST", f"/v1/escalation/test?send={send}", wait_s=30)
        if problems := [f"{name}: {problem}" for name, problem in tried.items() if problem]:
            raise RuntendError("; ".join(problems))
        if tried:
            return f"{', '.join(tried)}: " + ("a test was sent" if send else "`runtend notify` sends a test")
        return f"none, so a terminal rings its bell, and {describe_desktop()}; `runtend notify URL` sets one"

    @property
    def _taps(self) -> bool:
        return self._settings.auto_watch.enabled and self._settings.auto_watch.tap and sys.platform != "win32"

    def _check_filters(self) -> str:
        """Whether a job's output is read from behind `tail`, in each shell that this machine has."""
        if not self._taps:
            if sys.platform == "win32":
                why = "on Windows"
            else:
                why = "while auto_watch.tap or auto_watch.enabled is false"
            return f"output behind `tail` or `grep` is not seen {why}"
        switch_taps(self._home, on=True)
        shells = [shell for shell in ("bash", "zsh") if shutil.which(shell)]
        blind = [shell for shell in shells if not _sees_behind_tail(self._home, shell)]
        if blind or not shells:
            return (
                f"output behind `tail` or `grep` is not seen in {' or '.join(blind or ['bash', 'zsh'])}; that needs "
                f"the shell, /usr/bin/tee, and 1 GB free on a local disk at {copies_folder(self._home)}"
            )
        return f"output behind `tail` or `grep` is seen in {' and '.join(shells)}"

    def _check_host(self, name: str) -> str:
        installation = INSTALLATIONS[name]()
        if not installation.installed:
            return f"not installed; `runtend install {name}`"
        version = version_of(installation.executable())
        if problem := installation.support.problem(version):
            raise RuntendError(problem)
        if not installation.is_current():
            raise RuntendError(f"the plugin is from another runtend; run `runtend install {name}` again")
        remark = installation.run_trial(self._client)
        if self._taps:
            limits = installation.tap_limits()
        else:
            limits = []
        if limits:
            filters = f"Filters: {'; '.join(limits)}"
        else:
            filters = None
        return ". ".join(filter(None, [installation.support.describe(version), remark, filters]))


def describe_system() -> str:
    """For a bug report."""
    python = f"Python {platform.python_version()}, psutil {psutil.__version__}"
    return f"runtend {__version__}{'' if HAS_MONITOR else ', the link alone'}; {python}; {platform.platform()}"


def _check_files() -> str:
    """Whether the log of a process is found without being named."""
    with tempfile.TemporaryDirectory(prefix="runtend-", ignore_cleanup_errors=True) as folder:
        with Path(folder, "job.log").open("wb") as log:
            job = subprocess.Popen(
                [sys.executable, "-Iuc", "print('a line'); input()"], stdin=PIPE, stdout=log, cwd=folder
            )
        with job:
            found = _finds_output(job.pid)
            job.kill()
    if found:
        return "a job's log is found by itself"
    return "a job's log cannot be found here, so name it with --log"


def _sees_behind_tail(home: Home, shell: str) -> bool:
    job = shlex.join([sys.executable, "-Iuc", "import sys; print('step=1 loss=nan'); sys.stdin.read()"])
    with tempfile.TemporaryDirectory(prefix="runtend-", ignore_cleanup_errors=True) as scratch:
        folder = Path(scratch, "plugin")
        folder.mkdir()
        for name, content in scripts(home, sys.executable, folder).items():
            (folder / name).write_bytes(content)
        environ = plain_environment() | loading_variables(folder) | {"HOME": scratch}
        command = [shell, "-c", f"{job} | tail -5"]
        with subprocess.Popen(command, env=environ, cwd=folder, stdin=PIPE, stdout=DEVNULL, stderr=DEVNULL) as process:
            return _finds_output(process.pid)


def _finds_output(pid: int) -> bool:
    watch = LinkWatch(Intake("doctor", Redactor()), time.time())
    if root := ProcessId.of(pid):
        watch.add_processes(Tree(root), LinkSettings(stacks=False), Past.NEWS)
    return bool(wait_until(lambda: any(isinstance(e, Output) for e in watch.poll(time.time())), 8, every_s=0.1))


def _check_stopping() -> str:
    waits = "import sys; sys.stdin.read()"
    starts = f"import subprocess, sys; child = subprocess.Popen([sys.executable, '-Ic', {waits!r}]); print(child.pid)"
    with subprocess.Popen([sys.executable, "-Iuc", f"{starts}; {waits}"], stdin=PIPE, stdout=PIPE) as job:
        if job.stdout:
            child = ProcessId.of(int(job.stdout.readline()))
        else:
            child = None
        if not (root := ProcessId.of(job.pid)) or not child or not child.find():
            raise RuntendError("a process that has just started cannot be found again")
        if stop_tree(root, mark=None) or child.find():
            raise RuntendError("a job's child outlived the stop, so do not rely on --allow-stop")
    return "a job is stopped with its child"


def _check_detaching() -> str:
    """As the local monitor is started, and the link that follows a batch job."""
    with tempfile.TemporaryDirectory(prefix="runtend-", ignore_cleanup_errors=True) as folder:
        log = Path(folder, "detached.log")
        start_detached([sys.executable, "-Ic", "print('running')"], Path(tempfile.gettempdir()), os.environ, log)
        if not wait_until(lambda: log.exists() and b"running" in log.read_bytes(), 10):
            raise RuntendError("a process that was started in the background did not run")
    return "a process can be left in the background"


def _check_tools() -> str:
    found = [
        name for name in ("squeue", "docker", "podman", "git", "tmux", "bash", "zsh", "pwsh") if shutil.which(name)
    ]
    return ", ".join(found) or "none that runtend uses"


def _try(name: str, step: Callable[[], str]) -> Result:
    try:
        return Result(name, True, step())
    except (RuntendError, OSError) as error:
        return Result(name, False, str(error))
    except Exception as error:  # On a system that we have never seen, this is what the report is for.
        place = traceback.extract_tb(error.__traceback__)[-1]
        return Result(name, False, f"{error!r} at {Path(place.filename).name}:{place.lineno}")
