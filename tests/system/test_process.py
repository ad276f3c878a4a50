"""A process's identity on macOS, against a stand-in for what psutil reports there."""

import os
from types import SimpleNamespace

import psutil
import pytest

from runtend.system.process import ProcessId

BOOT = 1_790_000_000.0


@pytest.fixture(params=["psutil 7.0", "psutil 7.1"])
def mac(request, monkeypatch):
    """The kernel's stamp on a process stays, and its boot time follows the clock."""
    mac = SimpleNamespace(boot=BOOT, stamp=BOOT + 5000.123456)

    def create_time(_):
        return mac.stamp + (abs(mac.boot - BOOT) if request.param == "psutil 7.1" else 0)

    monkeypatch.setattr(psutil, "LINUX", False)
    monkeypatch.setattr(psutil, "boot_time", lambda: mac.boot)
    monkeypatch.setattr(psutil.Process, "create_time", create_time)
    return mac


@pytest.mark.parametrize("step_s", [1, -1, 3600, -86400])
def test_a_process_is_still_known_after_the_clock_is_stepped(mac, step_s):
    before = ProcessId.of(os.getpid())
    mac.boot += step_s
    assert before.find()
    assert {before} == {ProcessId.of(os.getpid())}


def test_a_later_process_with_the_same_id_is_not_mistaken_for_it(mac):
    before = ProcessId.of(os.getpid())
    mac.stamp += 60.000002
    assert not before.find()
