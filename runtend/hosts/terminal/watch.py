"""`runtend watch`: watch something that is already running, here or in a link that is left behind."""

import json
import os
import shlex
import signal
import sys
import time
from dataclasses import asdict, dataclass
from http import HTTPStatus
from pathlib import Path

import psutil

from runtend.errors import RefusedError, UsageError
from runtend.hosts.agent_shell import agent_session_id
from runtend.hosts.terminal.giving_up import GivingUp, LinkSituation
from runtend.hosts.terminal.refusals import refuse_remote_stop
from runtend.hosts.terminal.relay.order import Options
from runtend.hosts.terminal.screen import OwnScreen, Screen
from runtend.hosts.terminal.session import Terminal, current_folder
from runtend.link.sources import SOURCES, source_named
from runtend.link.sources.job import RemoteJob
from runtend.link.sources.submissions import JobAddress
from runtend.link.watch import new_id
from runtend.protocol.events import Ended
from runtend.system.home import Home
from runtend.system.interpreter import module_command
from runtend.system.logs import start_link_log
from runtend.system.process import PSUTIL_ERRORS, running_process
from runtend.system.spawning import start_detached

PATIENCE_S = 15  # No job waits on us here, and the news of its end is what the user is waiting for.
LEAVE_WITHIN_S = 1  # If the job goes on, there is no such news.
LOOK_EVERY_S = 0.1
KEPT_LOGS = 100


@dataclass(frozen=True)
class Subject:
    """What a watch is about. With neither a process nor a remote job, only logs are watched."""

    pid: int | None = None
    job: JobAddress | None = None
    command: str = ""  # The command that has just submitted the job.


def watch(subject: Subject, options: Options, name: str = "", *, detached: bool = False) -> None:
    """Watch until the job has ended, or until Ctrl-C or SIGTERM. Leaving does not signal the job."""
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    follow(subject, options, OwnScreen(), name, detached=detached)


def follow(subject: Subject, options: Options, screen: Screen, name: str = "", *, detached: bool = False) -> None:
    terminal, command = _prepare(subject, options, screen, name)
    giving_up = GivingUp(time.monotonic())
    try:
        terminal.show("\n".join(terminal.announcement()))
        terminal.begin(command, subject.pid, at=time.time())
        while not terminal.watch.ended:
            reason = None
            if detached:
                reason = giving_up.reason(_situation(terminal), time.monotonic())
            if reason:
                terminal.notify(f"the job is no longer watched: {reason}")
                terminal.leave(Ended(watch=terminal.watch.id, at=time.time(), how="abandoned"), LEAVE_WITHIN_S)
                return
            time.sleep(LOOK_EVERY_S)
    except KeyboardInterrupt:
        terminal.leave(Ended(watch=terminal.watch.id, at=time.time(), how="detached"), LEAVE_WITHIN_S)
    else:
        terminal.leave(None, PATIENCE_S)


def _situation(terminal: Terminal) -> LinkSituation:
    problem = terminal.link.contact.problem
    return LinkSituation(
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
    messages_file = folder / f"{name}.log"
    start_detached([*module_command(__name__), order], Path.cwd(), os.environ, messages_file)
    terminal.show("\n".join(terminal.announcement()))
    screen.show(f"runtend: it goes on in the background, and writes its messages to {messages_file}")


def find_job(address: JobAddress) -> RemoteJob:
    job = address.open(Home.from_environment(), current_folder())
    job.identify()
    return job


def _prepare(subject: Subject, options: Options, screen: Screen, name: str) -> tuple[Terminal, str]:
    """Check what was asked for, and return its terminal and the command that the watch is known by."""
    process = None
    command = ""
    if subject.pid:
        process = running_process(subject.pid)
        command = _command_of(subject.pid)
    if options.allow_stop:
        _check_stoppable(subject, options)
    refuse_remote_stop(command, options)

    job = None
    if subject.job:
        job = find_job(subject.job)
        command = subject.command or job.command

    terminal = Terminal(options, screen, process, name)
    terminal.watch.add_logs(options.logs)
    if job:
        terminal.follow(job)
    return terminal, command


def _check_stoppable(subject: Subject, options: Options) -> None:
    if subject.job:
        can_be_stopped = source_named(subject.job.source).load().CAN_BE_STOPPED
    else:
        can_be_stopped = subject.pid is not None
    is_for_an_agent = options.session or agent_session_id()
    if is_for_an_agent or not can_be_stopped:
        ways = ["--pid", *(source.option for source in SOURCES if source.load().CAN_BE_STOPPED)]
        raise UsageError(f"--allow-stop needs {' or '.join(ways)}, and an agent's session can never stop a bare pid")


def _command_of(pid: int) -> str:
    try:
        return shlex.join(psutil.Process(pid).cmdline())
    except PSUTIL_ERRORS:
        return ""


def _watch_in_the_background(order: str) -> None:
    """Carry out the order that `detach` has written."""
    start_link_log("watch")
    given = json.loads(order)
    subject = given["subject"]
    if subject["job"]:
        subject["job"] = JobAddress(**subject["job"])
    watch(Subject(**subject), Options(**given["options"]), given["name"], detached=True)


if __name__ == "__main__":
    _watch_in_the_background(sys.argv[1])
