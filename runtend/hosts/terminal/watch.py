"""`runtend watch`: watch something that is already running, here or in a link that is left behind."""

import json
import os
import shlex
import signal
import sys
import time
from contextlib import suppress
from dataclasses import asdict, dataclass
from http import HTTPStatus
from pathlib import Path

import psutil

from runtend.errors import RefusedError, UsageError
from runtend.hosts.terminal.giving_up import GivingUp, Situation
from runtend.hosts.terminal.relay.order import Options
from runtend.hosts.terminal.screen import OwnScreen, Screen
from runtend.hosts.terminal.session import Terminal, refuse_remote_stop
from runtend.link.sessions.agent_shell import agent_session_id
from runtend.link.sources.containers import Container
from runtend.link.sources.slurm import SlurmJob
from runtend.link.watch import new_id
from runtend.protocol.events import Ended
from runtend.system.home import Home
from runtend.system.interpreter import module_command
from runtend.system.process import PSUTIL_ERRORS, running_process
from runtend.system.spawning import start_detached

PATIENCE_S = 15  # No job waits on us here, and the news of its end is what the user is waiting for.
KEPT_LOGS = 100


@dataclass(frozen=True)
class Subject:
    """With none of these, only logs are watched."""

    pid: int | None = None
    slurm: str | None = None
    container: str | None = None
    engine: str | None = None
    command: str = ""  # That submitted it just now.


def watch(subject: Subject, options: Options, name: str = "", *, detached: bool = False) -> None:
    """Returns when the job has ended, or on Ctrl-C. Leaving does not signal it."""
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    follow(subject, options, OwnScreen(), name, detached=detached)


def follow(subject: Subject, options: Options, screen: Screen, name: str = "", *, detached: bool = False) -> None:
    terminal, command = _prepare(subject, options, screen, name)
    giving_up = GivingUp(time.monotonic())
    try:
        terminal.show("\n".join(terminal.announcement()))
        terminal.begin(command, subject.pid, at=time.time())
        while not terminal.watch.ended:
            if detached and (reason := giving_up.reason(_situation(terminal), time.monotonic())):
                terminal.notify(f"the job is no longer watched: {reason}")
                terminal.leave(Ended(watch=terminal.watch.id, at=time.time(), how="abandoned"), patience_s=1)
                return
            time.sleep(0.1)
    except KeyboardInterrupt:
        terminal.leave(Ended(watch=terminal.watch.id, at=time.time(), how="detached"), patience_s=1)
    else:
        terminal.leave(None, PATIENCE_S)


def _situation(terminal: Terminal) -> Situation:
    problem = terminal.link.contact.problem
    return Situation(
        has_home=terminal.link.client.target.spools.exists(),
        refused=isinstance(problem, RefusedError) and problem.status == HTTPStatus.UNAUTHORIZED,
        in_contact=problem is None,
        job_in_sight=terminal.watch.is_in_sight(time.time()),
    )


def detach(subject: Subject, options: Options, screen: Screen) -> None:
    """Leave a link behind that outlives this shell. Whatever is wrong is said here first."""
    name = new_id("w")
    folder = Home.from_environment().folder("detached")
    terminal, _ = _prepare(subject, options, screen, name)
    terminal.link.close()
    for old in sorted(folder.iterdir(), key=os.path.getmtime)[:-KEPT_LOGS]:
        old.unlink(missing_ok=True)
    order = json.dumps({"subject": asdict(subject), "options": options._asdict(), "name": name})
    start_detached([*module_command(__name__), order], Path.cwd(), os.environ, log := folder / f"{name}.log")
    terminal.show("\n".join(terminal.announcement()))
    screen.show(f"runtend: it goes on in the background, and writes its messages to {log}")


def _prepare(subject: Subject, options: Options, screen: Screen, name: str) -> tuple[Terminal, str]:
    pid = subject.pid
    if pid:
        process = running_process(pid)
    else:
        process = None
    if options.allow_stop and (not (pid or subject.slurm) or options.session or agent_session_id()):
        raise UsageError("--allow-stop needs --pid or --slurm, and an agent's session can never stop a bare pid")
    refuse_remote_stop(_command(pid), options)
    job: SlurmJob | Container | None = None
    if subject.slurm:
        job = SlurmJob(subject.slurm, Home.from_environment())
        job.look()
    elif subject.container:
        job = Container(subject.container, subject.engine)
        if options.service is None and job.serves:
            options = options._replace(service=True)
    terminal = Terminal(options, screen, process, name)
    terminal.watch.add_logs(options.logs)
    if isinstance(job, Container):
        job.output = terminal.watch.add_pipe("output").write
    if job:
        terminal.follow(job)
    return terminal, subject.command or (job.command if job else _command(pid))


def _command(pid: int | None) -> str:
    with suppress(*PSUTIL_ERRORS):
        if pid:
            return shlex.join(psutil.Process(pid).cmdline())
        return ""
    return ""


if __name__ == "__main__":
    given = json.loads(sys.argv[1])
    watch(Subject(**given["subject"]), Options(**given["options"]), given["name"], detached=True)
