"""A command as a host runs it, with the tap or without."""

import os
import re
import select
import shlex
import shutil
import signal
import subprocess
import sys
from contextlib import contextmanager, suppress
from dataclasses import dataclass

from runtend.hosts.claude_code.tap import loading_line
from runtend.hosts.tap.scripts import PRELUDE, loading_variables, scripts
from runtend.link.processes.taps import copies_folder, switch_taps
from runtend.system.home import Home
from tests.support.programs import require

PATIENCE_S = 30


@dataclass
class Outcome:
    status: int
    stdout: bytes
    stderr: bytes
    files: dict[str, bytes]
    leaves_processes: bool


class AgentShell:
    def __init__(self, name, folder, python=sys.executable, host=""):
        self.program = require(shutil.which(name), name)
        self.home = Home(folder / "the user's home")
        self.plugin = folder / "plug in"
        self.project = folder / "project"
        self.person = folder / "person"
        self.copies = copies_folder(self.home)
        switch_taps(self.home, on=True)
        for each in (self.plugin, self.person, self.copies):
            each.mkdir(exist_ok=True)
        for file, content in scripts(self.home, python, self.plugin, host).items():
            (self.plugin / file).write_bytes(content)
        self.files = {"file": "one\ntwo\n"}
        self.environ = {"PATH": os.environ["PATH"], "HOME": str(self.person), "LANG": "C.UTF-8"}

    @contextmanager
    def start(self, command, *, tapped=True, snapshot=None, preexec_fn=None, **options):
        """With a `snapshot` of the person's shell it runs as under Claude Code, and without as under the others."""

        def prepare():
            # A test run under `nohup`, or in a script's background, would hand these down as ignored.
            signal.signal(signal.SIGHUP, signal.SIG_DFL)
            signal.signal(signal.SIGINT, signal.SIG_DFL)
            if preexec_fn:
                preexec_fn()

        self._make_project()
        environ = self.environ
        if snapshot is not None:
            command = self._as_claude_code_wraps(command, snapshot, tapped)
        elif tapped:
            environ = environ | loading_variables(self.plugin)
        # Every process of the command inherits this pipe, so it ends when the last of them does.
        self._alive, held = os.pipe()
        options = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE} | options
        options |= {"cwd": self.project, "env": environ, "pass_fds": [held], "start_new_session": True}
        with subprocess.Popen([self.program, "-c", command], preexec_fn=prepare, **options) as process:
            os.close(held)
            try:
                yield process
            finally:
                if not self.all_end(within_s=0):
                    with suppress(ProcessLookupError):
                        os.killpg(process.pid, signal.SIGKILL)
                os.close(self._alive)

    def all_end(self, within_s=PATIENCE_S):
        return bool(select.select([self._alive], [], [], within_s)[0])

    def finish(self, process):
        stdout, stderr = process.communicate(timeout=PATIENCE_S)
        pid = self.project / "pid"
        if pid.exists():  # As a later `kill $(cat pid)` would.
            os.kill(int(pid.read_text()), signal.SIGTERM)
            pid.unlink()
        leaves_processes = not self.all_end()
        files = {file.name: file.read_bytes() for file in self.project.iterdir() if file.is_file()}
        # A shell names the process that a signal has ended.
        return Outcome(process.returncode, stdout, re.sub(rb" +\d{3,} ", b" PID ", stderr), files, leaves_processes)

    def run(self, command, **options):
        if self.copies.is_dir():
            os.utime(self.copies, (0, 0))
        with self.start(command, **options) as process:
            return self.finish(process)

    @property
    def made_a_copy(self):
        """Whether the last `run` made the tap copy anything."""
        return self.copies.stat().st_mtime > 0

    def assert_unchanged(self, command, **options):
        expected = self.run(command, tapped=False, **options)
        assert self.run(command, **options) == expected
        return expected

    def _make_project(self):
        shutil.rmtree(self.project, ignore_errors=True)
        for name, content in self.files.items():
            (self.project / name).parent.mkdir(parents=True, exist_ok=True)
            (self.project / name).write_text(content)

    def _as_claude_code_wraps(self, command, snapshot, tapped):
        (self.person / "snapshot.sh").write_text(snapshot)
        hook = ":"
        if tapped:
            hook = loading_line(self.plugin / PRELUDE)
        start = f"source {self.person}/snapshot.sh 2>/dev/null || true && {hook}\n"
        return f"{start}: && eval {shlex.quote(command)} < /dev/null && pwd -P >| {self.person}/cwd"
