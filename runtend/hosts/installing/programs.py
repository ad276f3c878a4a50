"""Finds a host's program, and runs it."""

import shutil
import subprocess
import sys
from pathlib import Path

from runtend.errors import RuntendError

PATIENCE_S = 90


def find_also_beside_python(program: str) -> str | None:
    """Look on PATH, and then where pip puts the programs that were installed along with runtend."""
    return shutil.which(program) or shutil.which(program, path=Path(sys.executable).parent)


def run_host(command: list[str], environ: dict[str, str], cwd: Path | None = None) -> subprocess.CompletedProcess[str]:
    try:
        return subprocess.run(
            command,
            env=environ,
            cwd=cwd,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            timeout=PATIENCE_S,
        )
    except subprocess.TimeoutExpired:
        program = Path(command[0]).name
        raise RuntendError(f"`{program}` did not finish in {PATIENCE_S} s; see whether it works by itself") from None
