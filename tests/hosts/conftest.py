import tempfile
from pathlib import Path

import pytest

from tests.support.dsh import Dsh
from tests.support.machine import Machine


@pytest.fixture(scope="module")
def dsh(request, tmp_path_factory):
    """One DSH for a module's tests, each of which opens its own sessions."""
    with Machine(tmp_path_factory.mktemp("dsh")) as machine:
        machine.configure(getattr(request.module, "SETTINGS", ""))
        with Dsh(machine) as dsh:
            machine.status()
            yield dsh


@pytest.fixture
def machine_outside_tmp():
    """A sandbox hides /tmp, or lets a command write there. A real home is neither hidden nor writable."""
    scratch = tempfile.TemporaryDirectory(dir="/var/tmp", ignore_cleanup_errors=True)
    with scratch, Machine(Path(scratch.name)) as machine:
        yield machine
