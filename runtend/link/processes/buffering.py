"""Finds a busy Python job whose lines are held in its own buffer, where nobody can read them.

The buffer cannot be seen from outside. So the job must be silent and busy, its Python must be set up to buffer, and
its script must print in a loop without flushing. The script is only read, and none of it leaves the machine.
"""

from collections import deque
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import psutil

from runtend.link.processes.files.open_files import STDERR, STDOUT
from runtend.link.processes.files.recognising import is_plainly_a_log
from runtend.link.processes.marks import command_line, environment_of
from runtend.link.processes.meter import ProcessMeter
from runtend.link.processes.proc import target
from runtend.link.processes.python_sources import sources_of
from runtend.link.processes.tree import Member
from runtend.link.reading.intake import Intake
from runtend.protocol.events import Timestamp
from runtend.protocol.samples import Sample
from runtend.system.process import PSUTIL_ERRORS
from runtend.system.relayed_job import STARTUP_FOLDER, is_named_like_data
from runtend.text.commands import may_be_a_test_runner, runs_tests
from runtend.text.python_prints import PythonProgram, buffering_program, prints_as_it_goes_unflushed
from runtend.text.shell import base_name, simple_commands

BLIND_AFTER_S = 60
BUSY_SAMPLES = 3
STEADY_OUTPUTS = 3  # A full buffer comes in one lump. So many within `BLIND_AFTER_S` mean that the job can be read.
MAX_PROCESSES = 24


class BufferCheck:
    def __init__(
        self, intake: Intake, meter: ProcessMeter, command: Callable[[], str], output_file: str, *, has_output: bool
    ) -> None:
        """`has_output` says that the job's own output is read. `output_file` is where its host keeps that."""
        self._command = command
        self._intake = intake
        self._meter = meter
        self._output_file = output_file
        self._has_output = has_output
        self._busy_samples = 0
        self._outputs_at: deque[Timestamp] = deque(maxlen=STEADY_OUTPUTS)
        self._cleared: set[int] = set()  # Processes that have been looked at, and hold nothing back.
        self._holder: int | None = None

    def holder(self, sample: Sample) -> int | None:
        """Return the process that holds the job's lines back, if one does. Call this after each sample."""
        intake = self._intake
        members = self._meter.tree.members
        if sample.busy:
            self._busy_samples += 1
        else:
            self._busy_samples = 0
        if intake.heard_at not in self._outputs_at:
            self._outputs_at.append(intake.heard_at)

        is_steady = len(self._outputs_at) == STEADY_OUTPUTS and intake.now - self._outputs_at[0] < BLIND_AFTER_S
        if is_steady or self._holder not in members:
            self._holder = None
        is_silent = intake.now - intake.heard_at >= BLIND_AFTER_S
        if self._holder is None and is_silent and self._busy_samples >= BUSY_SAMPLES:
            self._holder = self._find_holder(list(members.values())[:MAX_PROCESSES])
        return self._holder

    def _find_holder(self, members: list[Member]) -> int | None:
        if _is_a_test_or_a_filter(self._command()):
            return None
        self._cleared &= {member.pid for member in members}
        for member in members:
            words = command_line(member.process)
            if may_be_a_test_runner([base_name(word) for word in words[:3]]):
                return None  # It flushes, and captures what its tests print.
            program = buffering_program(words)
            if not program or member.pid in self._cleared:
                continue
            with suppress(*PSUTIL_ERRORS):
                if _buffers(member.process) and self._is_for_people(member) and self._prints(member, program):
                    return member.pid
            self._cleared.add(member.pid)
        return None

    def _is_for_people(self, member: Member) -> bool:
        """Return whether its output is lines that we would read, and goes to something other than a terminal."""
        files = {file.descriptor: file.path for file in self._meter.open_files.get(member.pid, [])}
        path = files.get(STDOUT)
        if not path:
            return self._has_output and self._writes_the_jobs_pipe(member)
        if path == self._output_file:
            return True
        is_mixed = files.get(STDERR) == path and not is_named_like_data(path)
        return (is_mixed or is_plainly_a_log(Path(path), [STDOUT])) and self._intake.may_read(Path(path))

    def _writes_the_jobs_pipe(self, member: Member) -> bool:
        tree = self._meter.tree
        if not psutil.LINUX:  # Elsewhere a pipe has no name, so only the command can say that nothing is in between.
            is_plain = not any(part.outputs or part.writes_pipe for part in simple_commands(self._command()))
            is_near = tree.root.pid in (member.pid, member.parent)
            return is_plain and is_near and psutil.POSIX and member.process.terminal() is None

        output = target(member.pid, STDOUT)
        if not output.startswith(("pipe:", "socket:")):
            return False
        # What is mixed with its errors is no data. A `tee` shows it to us, be it the user's or our tap's.
        is_copied = output == target(member.pid, STDERR) and any(other.name == "tee" for other in tree.members.values())
        return is_copied or output == target(tree.root.pid, STDOUT)

    def _prints(self, member: Member, program: PythonProgram) -> bool:
        return prints_as_it_goes_unflushed(sources_of(program, Path(member.process.cwd()), self._intake.may_read))


def _is_a_test_or_a_filter(command: str) -> bool:
    """In `make | python -c …` the work is not Python's, and its lines may well come only at the end."""
    return runs_tests(command) or any(
        part.reads_pipe and buffering_program(part.words) for part in simple_commands(command)
    )


def _buffers(process: psutil.Process) -> bool:
    environment = environment_of(process)
    if not environment:  # It is hidden, and may hold anything.
        return False
    is_line_buffered_by_us = STARTUP_FOLDER in environment.get("PYTHONPATH", "")
    return not is_line_buffered_by_us and environment.get("PYTHONUNBUFFERED", "") in ("", "0")
