"""The log's file and its records. tests/e2e/test_debugging.py has real links."""

import logging
import os
import stat
import subprocess
import sys
from pathlib import Path

import pytest
from filelock import FileLock

from runtend.protocol.events import Output
from runtend.system import log_file
from runtend.system.home import Home
from runtend.system.log_file import RotatedLog
from runtend.system.logs import FileHandler, describe_logs, link_log

WRITER = """
import sys
from pathlib import Path
from runtend.system import log_file
log_file.LOCK_WAIT_S = 60
log = log_file.RotatedLog(Path(sys.argv[1]), max_bytes=4000)
for number in range(100):
    log.append(f"{sys.argv[2]} {number:017}\\n")
"""


@pytest.fixture
def home():
    home = Home.from_environment()
    home.root.mkdir()
    return home


@pytest.fixture
def log():
    logger = logging.Logger("runtend.test")
    logger.addHandler(FileHandler("run", link_log))
    return logger


def test_processes_that_write_at_once_lose_nothing_to_a_rotation(tmp_path):
    path = tmp_path / "link.log"
    writers = [subprocess.Popen([sys.executable, "-c", WRITER, path, name]) for name in "abc"]
    assert [writer.wait(60) for writer in writers] == [0, 0, 0]
    lines = (RotatedLog(path).earlier.read_text() + path.read_text()).splitlines()
    assert sorted(lines) == [f"{name} {number:017}" for name in "abc" for number in range(100)]


def test_the_log_is_bounded_and_private(tmp_path):
    file = RotatedLog(tmp_path / "link.log", max_bytes=100)
    for number in range(50):
        file.append(f"record {number}\n")
    assert file.path.read_text().endswith("record 49\n")
    assert max(part.stat().st_size for part in (file.path, file.earlier)) <= 100
    assert {stat.S_IMODE(path.stat().st_mode) for path in tmp_path.iterdir()} == {0o600}


def test_a_child_that_holds_the_log_open_writes_on_after_a_rotation(tmp_path):
    file = RotatedLog(tmp_path / "monitor.log", max_bytes=10)
    with file.path.open("ab", buffering=0) as child:
        child.write(b"far too much at once")
        file.rotate_if_full()
        child.write(b"more")
        file.rotate_if_full()
    assert (file.earlier.read_text(), file.path.read_text()) == ("ch at once", "more")


def test_a_traceback_is_kept_without_secrets_or_a_jobs_text(home, log, monkeypatch):
    home.settings_file.write_text('redact.patterns = ["ACME-\\\\d+"]')
    monkeypatch.setenv("DEPLOY_PASSWORD", "correct-horse-battery")
    private = "what the job printed"
    try:
        Output(watch="w", at=1, source="stdout", lines=private)
    except ValueError:
        log.exception("with %s and %s\n\x1b[2J", "ACME-" + "4711", os.environ["DEPLOY_PASSWORD"])
    first, *rest = link_log(home).read_text().splitlines()
    assert f"ERROR run[{os.getpid()}] runtend.test: with [" in first
    assert all(line.startswith("    ") for line in rest)
    text = link_log(home).read_text()
    assert "Traceback" in text
    assert "ValidationError" in text
    assert [secret for secret in (private, "4711", "correct-horse", "\x1b") if secret in text] == []


def test_a_warning_that_repeats_is_written_once(home, log):
    for words in ("again", "again", "other"):
        log.warning(words)
    assert len(link_log(home).read_text().splitlines()) == 2


def test_a_deleted_home_does_not_come_back(home, log):
    home.root.rmdir()
    log.error("too late")
    assert not home.root.exists()


@pytest.mark.parametrize("obstacle", ["full disk", "not a folder", "suspended writer"])
def test_a_record_that_cannot_be_written_harms_nothing(home, log, obstacle, capfd, monkeypatch):
    monkeypatch.setattr(log_file, "LOCK_WAIT_S", 0)
    folder = home.folder("logs")
    with FileLock(folder / "link.log-lock") as suspended:
        if obstacle != "suspended writer":
            suspended.release()
        if obstacle == "full disk":
            if not Path("/dev/full").exists():
                pytest.skip("needs /dev/full")
            link_log(home).symlink_to("/dev/full")
        if obstacle == "not a folder":
            folder.rename(folder.with_name("moved"))
            folder.touch()
        log.error("lost")
    assert capfd.readouterr() == ("", "")
    assert not link_log(home).is_file()


def test_a_person_is_told_where_the_logs_are(home):
    assert describe_logs(home, local_monitor=False) == f"{link_log(home)}; set RUNTEND_DEBUG=1 for more detail"
    assert "monitor.log" in describe_logs(home, local_monitor=True)
