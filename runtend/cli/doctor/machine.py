"""Describes this machine, and checks that processes can be stopped and left running on it."""

import os
import platform
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from subprocess import PIPE

import psutil

from runtend import __version__
from runtend.compat import HAS_MONITOR
from runtend.errors import RuntendError
from runtend.link.connection.target import choose_target
from runtend.link.kept.store import KeptStore
from runtend.link.processes.stopper import stop_tree
from runtend.link.sources import source_programs
from runtend.protocol.settings import KeepSettings
from runtend.system.home import Home
from runtend.system.logs import describe_logs
from runtend.system.process import ProcessId
from runtend.system.spawning import start_detached
from runtend.system.waiting import wait_until
from runtend.text.display import counted, size

DETACHED_PATIENCE_S = 10
USED_TOOLS = (*source_programs(), "git", "tmux", "bash", "zsh", "pwsh")
_JOB_WITH_A_CHILD = """
import subprocess, sys
child = subprocess.Popen([sys.executable, "-Ic", "import sys; sys.stdin.read()"])
print(child.pid)
sys.stdin.read()
"""


def describe_system() -> str:
    """Return the versions that a bug report needs."""
    product = f"runtend {__version__}"
    if not HAS_MONITOR:
        product += ", the link alone"
    return f"{product}; Python {platform.python_version()}, psutil {psutil.__version__}; {platform.platform()}"


def find_logs(home: Home, *, on_server: bool) -> str:
    if on_server:
        return "`docker compose logs` shows them"
    try:
        local_monitor = choose_target(home).local is not None
    except (RuntendError, OSError):  # The check of the settings says what is wrong.
        local_monitor = False
    return describe_logs(home, local_monitor=local_monitor)


def describe_kept_output(home: Home, settings: KeepSettings) -> str:
    store = KeptStore(home)
    store.sweep(settings)
    if not settings.enabled:
        return "none, since keep.enabled is false"
    outputs = store.usage()
    used = size(sum(output.size for output in outputs))
    return f"{used} of {size(settings.max_bytes)}, from {counted(len(outputs), 'job')}, for {settings.days:g} days"


def check_stopping() -> str:
    with subprocess.Popen([sys.executable, "-Iuc", _JOB_WITH_A_CHILD], stdin=PIPE, stdout=PIPE) as job:
        child = None
        if job.stdout:
            child = ProcessId.of(int(job.stdout.readline()))
        root = ProcessId.of(job.pid)
        if not root or not child or not child.find():
            raise RuntendError("a process that has just started cannot be found again")
        survivors = stop_tree(root, mark=None)
        if survivors or child.find():
            raise RuntendError("a job's child outlived the stop, so do not rely on --allow-stop")
    return "a job is stopped with its child"


def check_detaching() -> str:
    """Start a process in the same way as the local monitor, and as the link that follows a batch job."""
    with tempfile.TemporaryDirectory(prefix="runtend-", ignore_cleanup_errors=True) as folder:
        log = Path(folder, "detached.log")
        start_detached([sys.executable, "-Ic", "print('running')"], Path(tempfile.gettempdir()), os.environ, log)
        if not wait_until(lambda: log.exists() and b"running" in log.read_bytes(), DETACHED_PATIENCE_S):
            raise RuntendError("a process that was started in the background did not run")
    return "a process can be left in the background"


def find_tools() -> str:
    found = [name for name in USED_TOOLS if shutil.which(name)]
    return ", ".join(found) or "none that runtend uses"
