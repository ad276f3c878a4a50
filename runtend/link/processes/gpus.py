"""The NVIDIA GPUs that a job holds."""

import os
from collections.abc import Collection
from contextlib import suppress
from functools import cache
from typing import Any

import psutil

from runtend.protocol.samples import MAX_GPUS, Gpu


@cache
def driver() -> Any:
    """NVIDIA's management library, or None where there is no driver."""
    if psutil.MACOS or (psutil.LINUX and not any(map(os.path.exists, ("/dev/nvidiactl", "/dev/dxg")))):
        return None
    import pynvml  # Slow to import, and most machines never need it.

    with suppress(pynvml.NVMLError):
        pynvml.nvmlInit()
        return pynvml
    return None


def held_gpus(pids: Collection[int]) -> list[Gpu]:
    if not (nvml := driver()):
        return []
    held = []
    with suppress(nvml.NVMLError):  # If one cannot be read, as under MIG, the job may be busy on that one.
        for index in range(min(nvml.nvmlDeviceGetCount(), MAX_GPUS)):
            device = nvml.nvmlDeviceGetHandleByIndex(index)
            if users := [user for user in nvml.nvmlDeviceGetComputeRunningProcesses(device) if user.pid in pids]:
                memory = sum(user.usedGpuMemory or 0 for user in users)
                held.append(Gpu(index=index, percent=nvml.nvmlDeviceGetUtilizationRates(device).gpu, memory=memory))
        return held
    return []
