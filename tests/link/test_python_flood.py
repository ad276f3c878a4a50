"""What `run` loads into a Python job. The job must not be able to tell, except by its speed."""

import os
import subprocess

import pytest

from runtend.hosts.terminal.job import PYTHON_STARTUP
from tests.support.machine import python
from tests.support.waiting import eventually

# It prints until it counts as a flood, however slow the machine.
FLOOD = """
import itertools, os, sys
for count in itertools.count():
    print(count)
    if not sys.stdout.write_through:
        break
for count in range(count + 1, count + 50_000):
    print(count)
"""
AFTER_IT = """
import time
while not (sys.stdout.write_through or "write" in vars(sys.stdout)):
    time.sleep(0.01)
"""
ENVIRON = {"PYTHONUNBUFFERED": "1", "PYTHONPATH": str(PYTHON_STARTUP)}


def job(source, **environ):
    return subprocess.run(python(source), env=ENVIRON | environ, capture_output=True, text=True, timeout=60)


def numbers_then(output):
    """The lines after the flood, which must be whole and in order."""
    lines = output.splitlines()
    count = sum(map(str.isdigit, lines))
    assert count > 50_000
    assert lines[:count] == list(map(str, range(count)))
    return lines[count:]


@pytest.mark.parametrize(
    ("ending", "status", "rest"),
    [
        ("print('end')", 0, ["end"]),
        ("print('end'); sys.exit(3)", 3, ["end"]),
        ("print('end'); sys.stdout.close()", 0, ["end"]),
        ("sys.stdout = open(os.dup(sys.stdout.detach().fileno()), 'w'); print('end')", 0, ["end"]),
        (AFTER_IT + "print('a'); os.system('echo b'); print('last words'); os._exit(4)", 4, ["a", "b", "last words"]),
        ("import atexit; atexit.register(print, 'at exit')", 0, ["at exit"]),
        (
            "if pid := os.fork(): os.waitpid(pid, 0); print('parent')\nelse: print('child'); os._exit(0)",
            0,
            ["child", "parent"],
        ),
    ],
)
def test_a_flood_comes_out_whole_and_once_however_the_job_ends(ending, status, rest):
    done = job(FLOOD + ending)
    assert (done.returncode, done.stderr, numbers_then(done.stdout)) == (status, "", rest)


def test_the_last_line_of_a_flood_is_seen_while_the_job_lives(machine):
    run = machine.start("run", "--", *python(FLOOD + "print('OSError: No space left on device'); input()"))
    run.expect("[runtend] reminder")
    assert numbers_then(eventually(lambda: run.stdout)) == ["OSError: No space left on device"]


def test_a_job_that_does_not_flood_has_no_thread_and_its_own_path_and_sitecustomize(tmp_path):
    (tmp_path / "sitecustomize.py").write_text("print('mine')")
    source = f"""
        import _thread, os, sitecustomize, sys
        print(os.environ["PYTHONPATH"], sitecustomize.__file__, _thread._count(), {str(PYTHON_STARTUP)!r} in sys.path)
    """
    done = job(source, PYTHONPATH=f"{PYTHON_STARTUP}{os.pathsep}{tmp_path}")
    assert done.stdout.splitlines() == ["mine", f"{tmp_path} {tmp_path / 'sitecustomize.py'} 0 False"]
    assert job("import os; print(os.environ.get('PYTHONPATH'))").stdout == "None\n"


@pytest.mark.parametrize(
    "trouble",
    [
        "mock.patch('_thread.start_new_thread', side_effect=RuntimeError).start()",
        "mock.patch('time.monotonic', side_effect=[1, 2]).start()",
        "write = sys.stdout.write; sys.stdout.write = tee = mock.Mock(wraps=write)",
    ],
)
def test_a_flood_survives_what_the_job_has_patched(trouble):
    done = job(f"""
        import sys
        from unittest import mock
        tee = None
        {trouble}
        for count in range(50_001):
            sys.stdout.write(f"{{count}}\\n")
        assert not tee or tee.call_count == 50_001
    """)
    assert (done.returncode, done.stderr, numbers_then(done.stdout)) == (0, "", [])


def test_a_path_that_a_wrapper_puts_before_ours_is_kept(tmp_path):
    done = job("import os; print(os.environ['PYTHONPATH'])", PYTHONPATH=f"{tmp_path}{os.pathsep}{PYTHON_STARTUP}")
    assert done.stdout == f"{tmp_path}\n"
