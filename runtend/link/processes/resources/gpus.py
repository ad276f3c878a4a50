"""The NVIDIA GPUs that a job holds."""

import os
from collections.abc import Collection
from contextlib import suppress
from functools import cache
from typing import Any

import psutil

from runtend.protocol.samples import MAX_GPUS, Gpu

_DEVICES = ("/dev/nvidiactl", "/dev/dxg")  # The second is WSL's.


@cache
def driver() -> Any:
    """Return NVIDIA's management library, or `None` where there is no driver."""
    if psutil.MACOS:
        return None
    if psutil.LINUX and not any(map(os.path.exists, _DEVICES)):
        return None
    import pynvml  # It is slow to import, and most machines never need it.

    with suppress(pynvml.NVMLError):
        pynvml.nvmlInit()
        return pynvml
    return None


def held_gpus(pids: Collection[int]) -> list[Gpu]:
    nvml = driver()
    if not nvml:
        return []
    held = []
    try:
        for index in range(min(nvml.nvmlDeviceGetCount(), MAX_GPUS)):
            device = nvml.nvmlDeviceGetHandleByIndex(index)
            users = [user for user in nvml.nvmlDeviceGetComputeRunningProcesses(device) if user.pid in pids]
            if users:
                memory = sum(user.usedGpuMemory or 0 for user in users)
                held.append(Gpu(index=index, percent=nvml.nvmlDeviceGetUtilizationRates(device).gpu, memory=memory))
    except nvml.NVMLError:  # If one cannot be read, as under MIG, the job may be busy on that one.
        return []
    return held
