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
