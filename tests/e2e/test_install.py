"""The installed product, outside the checkout, in a folder with modules that share our names."""

import shutil
import site
import subprocess
import sys
from importlib.metadata import distribution
from pathlib import Path

import pytest
from packaging.requirements import Requirement

from tests.support.machine import Machine

CHECKOUT = Path(__file__).parents[2]


def call(*command, cwd=None):
    subprocess.run(command, check=True, capture_output=True, cwd=cwd)


def lend_declared_dependencies(packages):
    """Those alone, so that one which only the development tools bring is missed."""
    wanted, lent = [("runtend", "")], set()
    while wanted:
        name, extra = wanted.pop()
        for needed in map(Requirement, distribution(name).requires or ()):
            if not needed.marker or needed.marker.evaluate({"extra": extra}):
                new = {(needed.name, extra) for extra in ("", *needed.extras)} - lent
                wanted, lent = [*wanted, *new], lent | new
    tops = {file.parts[0] for name, _ in lent for file in distribution(name).files} - {"..", "__pycache__"}
    for top in tops:
        (packages / top).symlink_to(Path(site.getsitepackages()[0], top))


@pytest.mark.parametrize("form", ["wheel", "git"])
def test_it_works_when_installed(tmp_path, form):
    source, venv = tmp_path / "source", tmp_path / "venv"
    shutil.copytree(
        CHECKOUT, source, ignore=shutil.ignore_patterns(".*", "build", "node_modules", "*.egg-info", "__pycache__")
    )
    if form == "wheel":
        call(sys.executable, "-m", "build", "--wheel", "--no-isolation", cwd=source)
        (requirement,) = (source / "dist").glob("*.whl")
    else:
        call("git", "init", cwd=source)
        call("git", "add", ".", cwd=source)
        call("git", "-c", "user.name=test", "-c", "user.email=test@example.com", "commit", "-m", "test", cwd=source)
        requirement = f"git+{source.as_uri()}"
    # The dependencies are borrowed, so this needs no network. A path file does not bring our editable install.
    call(sys.executable, "-m", "venv", "--without-pip", venv)
    (packages,) = venv.glob("lib/*/site-packages")
    (packages / "borrowed.pth").write_text(site.getsitepackages()[0])
    offline = ["--no-deps", "--no-index", "--no-build-isolation", "--ignore-installed"]
    call(venv / "bin/python", "-m", "pip", "install", *offline, requirement)
    shutil.rmtree(source)
    assert {path.name for path in packages.iterdir() if "runtend" not in path.name} == {"borrowed.pth"}
    (packages / "borrowed.pth").unlink()
    lend_declared_dependencies(packages)

    with Machine(tmp_path / "project", str(venv / "bin/runtend")) as machine:
        for name in ("config", "tasks", "workers", "celery", "runtend"):
            (machine.folder / f"{name}.py").write_text("raise SystemExit('the project was imported')")
        run = machine.train()
        run.tell("nan")
        run.expect("[runtend] reminder")
        assert machine.local.running().process.find().cmdline()[0].startswith(str(venv))
        assert machine.status(run.watch)["health"] == "trouble"
        assert run.finish() == 0
