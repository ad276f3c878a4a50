"""The terminal that another process reads from."""

import subprocess
from pathlib import Path

import psutil

PS_TIMEOUT_S = 1


def terminal_device(process: psutil.Process) -> Path | None:
    """Return its terminal. psutil lists the terminals once, so `Process.terminal` misses any that was opened since."""
    try:
        if psutil.LINUX:  # There `ps` may not be installed.
            device = Path(f"/proc/{process.pid}/fd/0").readlink()
        else:
            command = ["ps", "-o", "tty=", "-p", str(process.pid)]
            done = subprocess.run(command, capture_output=True, text=True, timeout=PS_TIMEOUT_S)
            device = Path("/dev", done.stdout.strip())
    except (OSError, subprocess.TimeoutExpired):
        return None
    if not str(device).startswith(("/dev/pts/", "/dev/tty")):
        return None
    return device
