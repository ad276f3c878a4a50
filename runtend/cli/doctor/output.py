"""Checks that a job's output is found on this machine: in a log that nobody has named, and behind a filter."""

import shlex
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from subprocess import DEVNULL, PIPE

from runtend.hosts.tap.scripts import loading_variables, scripts
from runtend.hosts.trial.trial import plain_environment
from runtend.link.processes.files.found_files import Past
from runtend.link.processes.taps import copies_folder, switch_taps
from runtend.link.processes.tree import Tree
from runtend.link.reading.intake import Intake
from runtend.link.watch import LinkWatch
from runtend.protocol.events import Output
from runtend.protocol.settings import LinkSettings, Settings
from runtend.system.home import Home
from runtend.system.process import ProcessId
from runtend.system.waiting import wait_until
from runtend.text.secrets import Redactor

PATIENCE_S = 8
LOOK_EVERY_S = 0.1
SHELLS = ("bash", "zsh")


def check_files() -> str:
    with tempfile.TemporaryDirectory(prefix="runtend-", ignore_cleanup_errors=True) as folder:
        command = [sys.executable, "-Iuc", "print('a line'); input()"]
        with Path(folder, "job.log").open("wb") as log:
            job = subprocess.Popen(command, stdin=PIPE, stdout=log, cwd=folder)
        with job:
            found = _finds_output(job.pid)
            job.kill()
    if found:
        return "a job's log is found by itself"
    return "a job's log cannot be found here, so name it with --log"


def uses_tap(settings: Settings) -> bool:
    return settings.auto_watch.enabled and settings.auto_watch.tap and sys.platform != "win32"


def check_filters(home: Home, settings: Settings) -> str:
    """Try to read a job's output from behind `tail`, in each shell that this machine has."""
    what = "output behind `tail` or `grep`"
    if sys.platform == "win32":
        return f"{what} is not seen on Windows"
    if not uses_tap(settings):
        return f"{what} is not seen while auto_watch.tap or auto_watch.enabled is false"

    switch_taps(home, on=True)
    shells = [shell for shell in SHELLS if shutil.which(shell)]
    blind = [shell for shell in shells if not _sees_behind_tail(home, shell)]
    if shells and not blind:
        return f"{what} is seen in {' and '.join(shells)}"
    needs = f"the shell, /usr/bin/tee, and 1 GB free on a local disk at {copies_folder(home)}"
    return f"{what} is not seen in {' or '.join(blind or SHELLS)}; that needs {needs}"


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
    root = ProcessId.of(pid)
    if root:
        watch.add_processes(Tree(root), LinkSettings(stacks=False), Past.NEWS)

    def has_output() -> bool:
        return any(isinstance(event, Output) for event in watch.poll(time.time()))

    return bool(wait_until(has_output, PATIENCE_S, every_s=LOOK_EVERY_S))
