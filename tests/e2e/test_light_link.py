"""The link's own distribution, against a team's monitor.

`make link` installs it for real, on the oldest Python, and names it in LINK_VENV. Without that, its wheel is built
here and borrows its declared dependencies alone, so that no index is needed.
"""

import os
import shutil
import site
import sys
from importlib.metadata import distribution
from pathlib import Path

import pytest
import tomllib
from packaging.requirements import Requirement

from tests.e2e.test_completion import install_completion
from tests.e2e.test_install import CHECKOUT, call
from tests.support.machine import Machine
from tests.support.waiting import eventually

WHOLE, LINK = (tomllib.loads((CHECKOUT / name).read_text()) for name in ("pyproject.toml", "link/pyproject.toml"))
STAND_INS = {"typer-slim": "typer"}
IMPORT_ALL = """
import importlib, pkgutil, runtend
for module in pkgutil.walk_packages(runtend.__path__, "runtend."):
    try:
        module.name.endswith(("__main__", ".windows")) or importlib.import_module(module.name)
    except ModuleNotFoundError:
        print(module.name)
"""

pytestmark = pytest.mark.xdist_group("light_link")


def lend(requirements, packages):
    for needed in map(Requirement, requirements):
        if not needed.marker or needed.marker.evaluate({"extra": ""}):
            found = distribution(STAND_INS.get(needed.name, needed.name))
            for top in {file.parts[0] for file in found.files} - {"..", "__pycache__"}:
                if not (packages / top).exists():
                    (packages / top).symlink_to(Path(site.getsitepackages()[0], top))
            lend(found.requires or (), packages)


@pytest.fixture(scope="module")
def venv(tmp_path_factory):
    if installed := os.environ.get("LINK_VENV"):
        return Path(installed).absolute()
    source, venv = tmp_path_factory.mktemp("source"), tmp_path_factory.mktemp("venv")
    for name in ("link", "runtend"):
        shutil.copytree(CHECKOUT / name, source / name, ignore=shutil.ignore_patterns("build", "*.egg-info", "__pyc*"))
    call(sys.executable, "-m", "build", "--wheel", "--no-isolation", cwd=source / "link")
    call(sys.executable, "-m", "venv", "--without-pip", venv)
    install = [sys.executable, "-m", "uv", "pip", "install", "--offline", "--no-deps", "--python", venv]
    call(*install, *source.glob("link/dist/*.whl"))
    lend(LINK["project"]["dependencies"], next(venv.glob("lib/*/site-packages")))
    return venv


@pytest.fixture
def laptop(venv, tmp_path):
    with Machine(tmp_path / "laptop", str(venv / "bin/runtend")) as laptop:
        (laptop.folder / "runtend.py").write_text("raise SystemExit('the project was imported')")
        yield laptop


def files_under(package):
    found = {path.relative_to(package) for path in package.rglob("*") if path.is_file()}
    return {path for path in found if "__pycache__" not in path.parts}


def test_it_has_every_file_but_the_monitors(venv):
    wanted = {path for path in files_under(CHECKOUT / "runtend") if path.parts[0] != "monitor"}
    assert files_under(next(venv.glob("lib/*/site-packages/runtend"))) == wanted


def test_it_asks_for_the_same_versions():
    its_own = set(LINK["project"]["dependencies"]) - set(WHOLE["project"]["dependencies"])
    assert {Requirement(line).name for line in its_own} == {"regex", "tomli", *STAND_INS}


@pytest.mark.skipif(not os.environ.get("LINK_VENV"), reason="`make link` measures a real install")
def test_it_is_under_40_mb(venv):
    assert sum(file.stat().st_size for file in venv.glob("lib/*/site-packages/**/*") if file.is_file()) < 40e6


def test_only_what_needs_the_monitor_or_an_extra_cannot_be_imported(laptop, venv):
    importing = laptop.spawn([venv / "bin/python", "-Ic", IMPORT_ALL])
    assert importing.finish() == 0, importing.stderr
    assert importing.stdout.split() == ["runtend.cli.replay.judging", "runtend.cli.top.app"]


def test_it_completes_commands(laptop):
    install_completion(laptop, "bash")
    asking = {"_RUNTEND_COMPLETE": "complete_bash", "COMP_WORDS": "runtend replay se", "COMP_CWORD": "2"}
    assert laptop.call(env=asking).stdout == "session\n"


def test_it_passes_a_reminder_through_a_teams_monitor(laptop, machine):
    machine.start("up").expect("the monitor is up")
    token = machine.call("token", "create", "ada").stdout
    assert laptop.call("login", machine.local.running().url, input=token).returncode == 0

    run = laptop.train()
    run.tell("nan")
    run.expect("[runtend] reminder")
    assert laptop.status(run.watch)["health"] == "trouble"
    assert run.finish() == 0

    (log := laptop.folder / "job.log").touch()
    watch = laptop.start("watch", "--log", "job.log")
    watch.expect("watching as")
    log.write_text("".join(f"step={step} loss={'nan' if step > 4 else 1}\n" for step in range(9)))
    eventually(lambda: "[runtend] reminder" in watch.stdout + watch.stderr)

    doctor = laptop.call("doctor")
    assert doctor.returncode == 0, doctor.stdout
    assert all(words in doctor.stdout for words in ("the link alone", "ok    stopping", "ok    detaching"))
    assert not laptop.local.exists()


def test_with_no_monitor_it_replays_and_installs_and_says_what_else_needs_one(laptop):
    (laptop.folder / "job.log").write_text("OSError: [Errno 28] No space left on device\n")
    assert "No space left" in laptop.call("replay", "log", "job.log").stdout
    assert laptop.call("install", "dsh", "--mode", "act").returncode == 0
    for command in (["up"], ["status"], ["replay", "log", "--judge", "job.log"]):
        done = laptop.call(*command)
        assert (done.returncode, done.stderr.count("\n"), "link" in done.stderr) == (1, 1, True), done.stderr
    run = laptop.call("run", "--", "echo", "hello")
    assert (run.stdout, "runs unwatched" in run.stderr, "watching" in run.stderr) == ("hello\n", True, False)
