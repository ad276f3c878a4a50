"""What macOS counts for a process and psutil leaves out."""

import ctypes
import struct
from functools import cache
from typing import Any

RUSAGE_INFO_V1 = 1
# `rusage_info_v1` in <sys/resource.h>: a UUID, ten counters, the children's user and system time, and four more.
_CHILDRENS_TIMES = struct.Struct("=16x80xQQ32x")
_TIMEBASE = struct.Struct("=II")  # A tick is this fraction of a nanosecond: 1/1 on Intel, 125/3 on Apple's chips.


@cache
def library() -> Any:
    """Return libSystem, or `None` where that cannot be loaded."""
    try:
        return ctypes.CDLL("/usr/lib/libSystem.B.dylib")
    except OSError:
        return None


def childrens_cpu_s(pid: int) -> float:
    """Return the CPU time of the children that the process has waited for, and of theirs."""
    system = library()
    usage = ctypes.create_string_buffer(_CHILDRENS_TIMES.size)
    timebase = ctypes.create_string_buffer(_TIMEBASE.size)
    if not system:
        return 0
    has_failed = system.proc_pid_rusage(pid, RUSAGE_INFO_V1, usage) or system.mach_timebase_info(timebase)
    if has_failed:
        return 0
    ticks: int = sum(_CHILDRENS_TIMES.unpack(usage.raw))
    numerator, denominator = _TIMEBASE.unpack(timebase.raw)
    return float(ticks * numerator / denominator / 1e9)
