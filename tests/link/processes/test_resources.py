import errno
import os
from types import SimpleNamespace

import psutil
import pytest

from runtend.link.processes import sampler
from runtend.link.processes.resources import gpus, memory
from runtend.link.processes.resources.disk import Disk
from runtend.protocol.events import Ended
from tests.link.processes.conftest import linux_only

MB = 1 << 20


@linux_only
def test_a_cgroups_limit_counts_less_what_the_kernel_can_drop(tmp_path, monkeypatch):
    monkeypatch.setattr(memory, "CGROUPS", tmp_path)
    (tmp_path / "memory").mkdir()
    for name in ("memory.max", "memory/memory.limit_in_bytes"):
        (tmp_path / name).write_text(f"{100 * MB}\n")
    for name in ("memory.current", "memory/memory.usage_in_bytes"):
        (tmp_path / name).write_text(f"{90 * MB}\n")
    (tmp_path / "memory.stat").write_text(f"anon 5\ninactive_file {20 * MB}\n")
    (tmp_path / "memory/memory.stat").write_text(f"inactive_file 5\ntotal_inactive_file {20 * MB}\n")
    room = memory.memory_room(os.getpid(), rss=1)
    assert (room.free, "cgroup" in room.name) == (30 * MB, True)


def test_only_the_jobs_own_share_of_a_filling_disk_counts(tmp_path, monkeypatch):
    used = iter([0, 500, 1000, 200])
    monkeypatch.setattr(psutil, "disk_usage", lambda _: SimpleNamespace(used=next(used), free=1))
    disk = Disk()
    assert [disk.room(set(), str(tmp_path), written).own for written in (0, 0, 300, 0)] == [0, 0, 300, 0]


@pytest.mark.parametrize(("kills", "exit_code", "said"), [(1, None, True), (0, None, False), (1, 0, None)])
def test_a_kill_for_memory_just_before_a_bad_end_is_noted(job, monkeypatch, kills, exit_code, said):
    monkeypatch.setattr(sampler, "kills_for_memory", lambda: 5)
    watched = job(command="sleep 900").advance(10)
    monkeypatch.setattr(sampler, "kills_for_memory", lambda: 5 + kills)
    assert watched.link.end(Ended(watch="w", at=10, how="exited", exit_code=exit_code))[-1].out_of_memory is said


def test_only_the_gpus_that_the_job_holds_are_sampled(monkeypatch):
    users = [[SimpleNamespace(pid=pid, usedGpuMemory=MB) for pid in pids] for pids in ([9], [7, 8, 9])]
    driver = SimpleNamespace(
        NVMLError=OSError,
        nvmlDeviceGetCount=lambda: 2,
        nvmlDeviceGetHandleByIndex=int,
        nvmlDeviceGetComputeRunningProcesses=users.__getitem__,
        nvmlDeviceGetUtilizationRates=lambda _: SimpleNamespace(gpu=3),
    )
    monkeypatch.setattr(gpus, "driver", lambda: driver)
    assert [(gpu.index, gpu.percent, gpu.memory) for gpu in gpus.held_gpus({7, 8})] == [(1, 3, 2 * MB)]


@linux_only
@pytest.mark.parametrize(("keeps", "told"), [("kept += ", ["memory_running_out"]), ("kept = ", [])])
def test_a_real_leak_is_told_before_its_limit(job, monkeypatch, keeps, told):
    monkeypatch.setattr(memory, "_free_in_cgroups", lambda pid, _: [100 * MB - psutil.Process(pid).memory_info().rss])
    watched = job(f"kept = []\nwhile True: input(); {keeps}[b'x' * {MB}]; print(flush=True)").settle()
    assert [message.cause for message in watched.advance(160, watched.tell).messages] == told


def test_a_folder_that_may_not_be_reached_does_not_stop_the_sampling(tmp_path, monkeypatch):
    def refusing(read):
        def call(path, **options):
            if "private" in str(path):
                raise PermissionError(errno.EACCES, "Permission denied")
            return read(path, **options)

        return call

    monkeypatch.setattr(os, "stat", refusing(os.stat))
    monkeypatch.setattr(os, "lstat", refusing(os.lstat))
    assert Disk().room(set(), str(tmp_path / "private/work"), 0).free > 0


@linux_only
def test_a_sleep_between_steps_is_not_sent_until_the_pause_is_long(job):
    watched = job("import time; time.sleep(600)").settle()
    pipe = watched.link.add_pipe("stderr")

    def print_a_step_now_and_then():
        if watched.now % 10 == 0:
            pipe.write(b"step\n")

    watched.advance(20, print_a_step_now_and_then).samples.clear()
    assert len(watched.advance(100, print_a_step_now_and_then).samples) <= 4
    assert [wait.on for wait in watched.advance(20).samples[-1].processes[0].waits] == ["sleep"]
