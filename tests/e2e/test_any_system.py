"""What must work on Linux, macOS and Windows alike. It needs no fixture and no tool of one system's."""

import os
import subprocess
import sys

import pytest

NAN = "".join(f"step={step} loss={'nan' if step > 4 else 1} \u2713\n" for step in range(9))


@pytest.fixture
def runtend(tmp_path):
    environ = os.environ | {"RUNTEND_HOME": str(tmp_path / "home"), "DSH_HOME": str(tmp_path / "dsh")}

    def call(*arguments, **variables):
        command = [sys.executable, "-m", "runtend", *arguments]
        return subprocess.run(
            command, env=environ | variables, cwd=tmp_path, input="", capture_output=True, encoding="utf-8", timeout=120
        )

    yield call
    call("down")


def test_a_job_keeps_its_two_outputs_and_its_status(runtend):
    job = "import sys; print('to out'); print('to', 'err', file=sys.stderr); sys.exit(3)"
    done = runtend("run", "--", sys.executable, "-c", job)
    assert (done.returncode, done.stdout, "to err" in done.stderr) == (3, "to out\n", True)


@pytest.mark.parametrize("encoding", ["utf-16", "utf-8-sig"])
def test_a_log_that_powershell_wrote_is_replayed(runtend, tmp_path, encoding):
    (tmp_path / "job.log").write_text(NAN, encoding=encoding, newline="\r\n")
    assert "loss=nan \u2713" in runtend("replay", "log", "job.log").stdout


def test_text_that_the_locale_lacks_is_still_shown(runtend, tmp_path):
    (tmp_path / "job.log").write_text(NAN, encoding="utf-8")
    done = runtend("replay", "log", "job.log", LC_ALL="C", PYTHONUTF8="0", PYTHONCOERCECLOCALE="0")
    assert "loss=nan \u2713" in done.stdout


def test_an_adapter_is_installed_and_removed(runtend):
    assert runtend("install", "dsh", "--mode", "act").returncode == 0
    assert "Removed" in runtend("uninstall", "dsh").stdout


def test_doctor_passes_or_says_that_there_is_no_redis(runtend):
    done = runtend("doctor")
    assert done.returncode == 0 or (os.name == "nt" and "needs a Redis server" in done.stdout), done.stdout
