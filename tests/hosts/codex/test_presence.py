import os
import shutil
import subprocess
import sys
from contextlib import ExitStack

import psutil
import pytest

from runtend.hosts.codex.presence import likely_terminals
from tests.support.programs import require
from tests.support.waiting import eventually

pytestmark = pytest.mark.slow

# Its input is a terminal, which it takes for its own as a shell's child would.
IN_A_TERMINAL = """
import fcntl, os, sys, termios
fcntl.ioctl(0, termios.TIOCSCTTY, 0)
os.execv(sys.argv[1], ["codex", "600"])
"""


@pytest.mark.parametrize("with_proc", [True, False], ids=["linux", "elsewhere"])
def test_a_terminal_that_is_opened_later_is_found(tmp_path, monkeypatch, with_proc):
    require(shutil.which("ps"), "ps")
    monkeypatch.setattr("runtend.hosts.codex.presence.psutil.LINUX", with_proc and psutil.LINUX)
    codex = tmp_path / "codex"
    codex.symlink_to(shutil.which("sleep"))
    options = {"env": {"CODEX_HOME": str(tmp_path)}, "cwd": tmp_path, "start_new_session": True}
    psutil.Process().terminal()  # Here psutil lists the terminals, for good.
    with ExitStack() as stack:
        ends = os.openpty()
        for end in ends:
            stack.callback(os.close, end)
        user = subprocess.Popen([sys.executable, "-c", IN_A_TERMINAL, codex], stdin=ends[1], **options)
        script = subprocess.Popen([codex, "600"], stdin=subprocess.DEVNULL, **options)
        for process in (user, script):
            stack.enter_context(process)
            stack.callback(process.kill)
        assert [found.pid for found in eventually(lambda: likely_terminals(tmp_path, str(tmp_path)))] == [user.pid]
