"""`runtend run` on Linux and macOS, from the start of the link to the job's exit status."""

import math
import os
import resource
import signal
import subprocess
import time
from collections.abc import Sequence
from contextlib import ExitStack
from typing import NoReturn

from runtend.hosts.terminal.relay.buffering import line_buffering
from runtend.hosts.terminal.relay.clearance import Clearance
from runtend.hosts.terminal.relay.launch import Launcher, end_as
from runtend.hosts.terminal.relay.order import BAD_USAGE, STDOUT, RunOrder, announcement, cannot_start, unwatched
from runtend.hosts.terminal.relay.signals import Signals
from runtend.hosts.terminal.relay.stderr import Stderr
from runtend.hosts.terminal.relay.traffic import Traffic
from runtend.system.relayed_job import OutputTarget

AFTER_A_KILL_S = 1  # Once the job or we have been killed, the reader gets this long to take the last output.


class AloneError(Exception):
    """The job is to run without us. The text says why."""


def run(order: RunOrder) -> NoReturn:
    launcher = Launcher()
    try:
        with ExitStack() as on_failure:
            traffic = Traffic()
            on_failure.callback(traffic.link.close)
            _announce(order, traffic)
            signals = Signals(order.command, launcher.ignored, traffic.resize)
            on_failure.callback(signals.close)
            variables = _variables(order, traffic.outputs)
            signals.hold()
            job = launcher.spawn(order.command, traffic.writers, variables)
            on_failure.pop_all()
    except AloneError as reason:
        Stderr().show(str(reason))
        _run_alone(order, launcher)
    except (OSError, MemoryError) as error:  # Short of descriptors or processes, the job may still fit without us.
        if getattr(error, "filename", None) is None:
            Stderr().show(unwatched(f"its watch could not be set up: {error}"))
        _run_alone(order, launcher)

    signals.relay_to(job)
    _lift_the_cpu_limit()
    traffic.job_has_started(job.pid, signals.woken)
    _relay_until_the_end(job, traffic, signals)
    signals.close()
    _finish(job, traffic, signals)
    if job.returncode == 0 and traffic.has_lost_output:
        end_as(-signal.SIGPIPE)
    end_as(job.returncode)


def become(command: Sequence[str]) -> NoReturn:
    """Replace this process with the command."""
    Launcher().become(command)


def _relay_until_the_end(job: subprocess.Popen[bytes], traffic: Traffic, signals: Signals) -> None:
    stopped_by = None
    while job.returncode is None:
        traffic.step()
        traffic.while_the_job_runs()
        signals.keep_a_witness()
        stopped_by = _look_at(job, stopped_by)
        if stopped_by and signals.is_suspension(stopped_by):
            traffic.catch_up()  # A full-screen program has just put the terminal back.
            signals.suspend()
            stopped_by = None


def _lift_the_cpu_limit() -> None:
    """The limit was meant for the job, which would otherwise be sent our SIGXCPU."""
    _, hard = resource.getrlimit(resource.RLIMIT_CPU)
    resource.setrlimit(resource.RLIMIT_CPU, (hard, hard))


def _look_at(job: subprocess.Popen[bytes], stopped_by: int | None) -> int | None:
    """Note the job's end, or return the signal that has it stopped. Ctrl-Z may come long after that signal."""
    pid, status = os.waitpid(job.pid, os.WNOHANG | os.WUNTRACED | os.WCONTINUED)
    if not pid:
        return stopped_by
    if os.WIFCONTINUED(status):
        return None
    if os.WIFSTOPPED(status):
        return os.WSTOPSIG(status)
    job.returncode = os.waitstatus_to_exitcode(status)
    return None


def _announce(order: RunOrder, traffic: Traffic) -> None:
    """Give the link its order, and print the first line. Without a clearance, wait for the link to give that line."""
    clearance = Clearance.for_this_shell(order.options.session)
    announced = ""
    if not order.needs_the_link_first:
        monitor = clearance.monitor()
        if monitor:
            announced = announcement(order.watch, monitor)
    outputs = [output._asdict() for output in traffic.outputs]
    traffic.link.tell("order", **order.fields, outputs=outputs, clearance=clearance, announced=announced)
    if announced:
        traffic.stderr.show(announced)
        return

    verdict = traffic.await_verdict()
    if not verdict:
        raise AloneError(unwatched("the process that watches it did not start"))
    if verdict["op"] == "alone":
        raise AloneError(verdict["text"])
    traffic.stderr.show(verdict["text"])
    if verdict["op"] == "refused":
        traffic.link.close()
        end_as(BAD_USAGE)


def _variables(order: RunOrder, outputs: Sequence[OutputTarget]) -> dict[str, str]:
    if any(STDOUT in output.descriptors and output.kind != "terminal" for output in outputs):
        return order.variables | line_buffering(order.command, os.environ)
    return order.variables


def _finish(job: subprocess.Popen[bytes], traffic: Traffic, signals: Signals) -> None:
    traffic.drain()
    how = {"signalled": signals.signalled, "interrupted": signals.interrupted, "reader_left": traffic.reader_left}
    traffic.link.tell("ended", status=job.returncode, at=time.time(), **how)
    ended_at = time.monotonic()

    # However slow the reader is, it gets all, unless the job would have been killed while it waited to write this.
    was_killed = signals.signalled and job.returncode < 0
    deadline = math.inf
    while traffic.has_unsent and time.monotonic() < deadline:
        if was_killed or signals.impatient:
            deadline = min(deadline, time.monotonic() + AFTER_A_KILL_S)
        traffic.step(deadline)
    traffic.hand_over()

    # A link that has not had its last word by the deadline goes on by itself.
    while (traffic.link.is_alive or traffic.has_unsent) and not signals.impatient:
        deadline = traffic.link_done_by(ended_at)
        if time.monotonic() >= deadline:
            break
        traffic.step(deadline)
    if not (traffic.link_was_ready or signals.impatient):
        traffic.give_up_on_the_link()
    traffic.stderr.step(hurry=True)


def _run_alone(order: RunOrder, launcher: Launcher) -> NoReturn:
    try:
        launcher.become(order.command)
    except OSError as error:
        complaint, status = cannot_start(order.command, error)
        Stderr().show(complaint)
        end_as(status)
