"""Which folder of a home a machine takes."""

import json
import os
from dataclasses import asdict
from types import SimpleNamespace

import pytest

from runtend.errors import RuntendError
from runtend.system import machine
from runtend.system.home import Home
from runtend.system.process import ProcessId


@pytest.fixture
def folder_of(tmp_path, monkeypatch):
    """The folder that a new process takes on such a machine."""

    def take(name, machine_id="one", disk="ext4", system="linux", container=False, exports=""):
        (tmp_path / "etab").write_text(exports)
        mounts = [SimpleNamespace(mountpoint=at, fstype=kind) for at, kind in [("/", "ext4"), (str(tmp_path), disk)]]
        monkeypatch.setattr("socket.gethostname", lambda: name)
        monkeypatch.setattr("psutil.disk_partitions", lambda all: mounts)
        monkeypatch.setattr(machine, "sys", SimpleNamespace(platform=system))
        monkeypatch.setattr(machine, "machine_id", machine_id if callable(machine_id) else lambda: machine_id)
        monkeypatch.setattr(machine, "CONTAINER_MARKS", [tmp_path] if container else [])
        monkeypatch.setattr(machine, "NFS_EXPORTS", tmp_path / "etab")
        return Home(tmp_path).folder("monitor").parent.name

    return take


@pytest.fixture
def released(tmp_path):
    """Makes a folder as the first release did, with no owner."""

    def make(name, started=1000):
        monitor = tmp_path / "machines" / name / "monitor"
        monitor.mkdir(parents=True)
        if started:
            (monitor / "monitor.json").write_text(json.dumps({"process": asdict(ProcessId(1, -5.5))}))
            os.utime(monitor / "monitor.json", (started, started))
        return monitor

    return make


@pytest.mark.parametrize("laptop", [{}, {"system": "darwin", "disk": "apfs"}, {"system": "darwin", "disk": "nfs"}])
def test_a_laptop_keeps_its_folder_when_its_name_changes(folder_of, laptop):
    assert folder_of("at-home", **laptop) == folder_of("dhcp-17", **laptop) == "at-home"


def test_a_mac_does_not_run_ioreg_for_a_home_on_its_own_disk(folder_of):
    assert folder_of("mac", lambda: pytest.fail("asked for the id"), disk="apfs", system="darwin") == "mac"


@pytest.mark.parametrize(
    "nodes", [{"disk": "nfs4"}, {"disk": "lustre"}, {"exports": "/home *(rw)"}, {"container": True}, {"machine_id": ""}]
)
def test_nodes_with_one_id_or_none_keep_apart_and_adopt_only_their_own_folder(folder_of, released, nodes):
    released("node1")
    names = ["node2", "node3", "node1", "node2"]
    assert [folder_of(name, **nodes) for name in names] == names


@pytest.mark.parametrize("disk", ["ext4", "nfs"])
def test_two_machines_with_one_name_keep_apart(folder_of, disk):
    first, second, *again = (folder_of("localhost", machine_id, disk) for machine_id in ("one", "two", "one", "two"))
    assert first != second
    assert again == [first, second]


def test_an_id_that_cannot_be_read_for_once_costs_no_data(folder_of):
    assert folder_of("box") == folder_of("box", machine_id="") == "box"


def test_the_released_folder_of_this_name_is_adopted_for_good(folder_of, released):
    released("at-home", started=1000)
    released("at-work", started=2000)
    assert folder_of("at-home") == folder_of("at-work") == "at-home"


def test_a_laptop_renamed_before_the_upgrade_adopts_the_folder_last_used(folder_of, released):
    released("at-home", started=2000)
    released("at-work", started=1000)
    released("in-a-cafe", started=None)
    assert folder_of("in-a-cafe") == "at-home"


@pytest.mark.parametrize(
    ("laptop", "stored_id"), [({}, "one"), ({"system": "darwin", "disk": "apfs"}, "the Mac that has this disk")]
)
def test_a_folder_whose_owner_a_release_wrote_is_found_under_a_new_name(folder_of, released, laptop, stored_id):
    (released("before").parent / "owner.json").write_text(json.dumps({"id": stored_id, "name": "before"}))
    assert folder_of("now", **laptop) == "before"


def test_a_home_that_cannot_be_used_raises_an_ordinary_error(tmp_path, monkeypatch):
    (tmp_path / "loop").symlink_to("loop")
    with pytest.raises(OSError, match="loop"):
        Home(tmp_path / "loop").folder("monitor")
    monkeypatch.setenv("RUNTEND_HOME", "~nobody-by-this-name/runtend")
    with pytest.raises(RuntendError, match="RUNTEND_HOME"):
        Home.from_environment()
