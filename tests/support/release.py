"""Earlier releases, installed from the git history.

release = install(RELEASES[-1], tmp_path / "release")
with release.machine(tmp_path) as machine:
    machine.call("install", "codex", "--mode=act")
    release.upgrade()  # From here on, the same paths run today's code.
"""

import io
import shutil
import site
import subprocess
import sysconfig
import tarfile
import venv
from contextlib import contextmanager
from pathlib import Path
from types import SimpleNamespace

import pytest

from tests.support.machine import Machine

# Oldest first. To add a release, add its commit here and run `python -m tests.release`.
RELEASES = [
    "2e17797",  # 0.1.0, format 1
    "9043965",  # Also 0.1.0, format 2
]

REPOSITORY = Path(__file__).parents[2]
# Where each folder of the source is installed, as `package-dir` has it.
PACKAGES = {"runtend": "runtend", "tasks": "runtend/tasks", "workers": "runtend/workers"}
DEPLOYMENT = ("docker-compose.yml", "config")


def in_history(commit):
    """Return whether the commit is here, which it is not in an sdist or a shallow clone."""
    command = ["git", "-C", REPOSITORY, "cat-file", "-e", f"{commit}:./runtend"]
    return bool(shutil.which("git")) and subprocess.run(command, capture_output=True).returncode == 0


def install(commit, folder):
    """Install a release, or skip the test where the history lacks it."""
    if not in_history(commit):
        pytest.skip(f"the git history does not hold the release {commit}")
    return Installed(commit, folder)


class Installed:
    """A virtual environment that holds a release, and borrows this one's libraries.

    It has a Python of its own, so whatever the release starts or installs runs the release too.
    """

    def __init__(self, commit, folder):
        venv.create(folder, symlinks=True)
        self.python = str(folder / "bin/python")
        self.runtend = str(folder / "bin/runtend")
        self.site = Path(sysconfig.get_path("purelib", "venv", {"base": str(folder)}))
        # Python does not read the .pth files in a folder that is added so, which leaves out today's editable install.
        (self.site / "libraries.pth").write_text("\n".join(site.getsitepackages()))
        archive = subprocess.check_output(["git", "-C", REPOSITORY, "archive", commit, *PACKAGES, *DEPLOYMENT])
        self.checkout = folder / "source"
        with tarfile.open(fileobj=io.BytesIO(archive)) as source:
            source.extraction_filter = getattr(tarfile, "data_filter", None)  # Python 3.11.4 brought it.
            source.extractall(self.checkout)
        self._copy(self.checkout)
        Path(self.runtend).write_text(f"#!{self.python}\nfrom runtend.cli import main\nmain()\n")
        Path(self.runtend).chmod(0o755)

    @contextmanager
    def machine(self, folder):
        """Yield a machine whose home today's code has not touched."""
        machine = Machine(folder, runtend=self.runtend)
        shutil.rmtree(machine.home)
        machine.home.mkdir()
        machine.local = SimpleNamespace(stop=lambda: machine.call("down"))
        with machine:
            yield machine

    def upgrade(self):
        """Do what `pip install --upgrade` does: put today's code in the release's place."""
        shutil.rmtree(self.site / "runtend")
        self.checkout = REPOSITORY
        self._copy(REPOSITORY)

    def _copy(self, source):
        for name, place in PACKAGES.items():
            shutil.copytree(source / name, self.site / place)
