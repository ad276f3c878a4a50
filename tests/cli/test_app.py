"""What the command line loads before it knows which command is wanted."""

import os
import subprocess
import sys

import pytest

A_TAB = {"_RUNTEND_COMPLETE": "complete_bash", "COMP_WORDS": "runtend st", "COMP_CWORD": "1"}


@pytest.mark.parametrize(("arguments", "env"), [(["--help"], {}), ([], A_TAB)])
def test_help_and_completion_wait_for_no_slow_import(arguments, env):
    command = [sys.executable, "-X", "importtime", "-m", "runtend", *arguments]
    done = subprocess.run(command, env=os.environ | env, capture_output=True, text=True, check=True)
    assert "status" in done.stdout
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "typer" in imported
    assert not imported & {"runtend.protocol.events", "psutil", "urllib3"}
