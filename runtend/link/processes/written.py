"""The files that a process writes, and which of them are logs or metrics and not the job's data."""

import json
import re
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import psutil

from runtend.detect.jobs.observations.names import Role, role_of
from runtend.link.processes.linux import open_for_writing
from runtend.link.reading.tensorboard import is_event_file
from runtend.system.process import PSUTIL_ERRORS

OPENING_BYTES = 4096
MAX_CELL = 40  # A longer text in a row makes it a record of data.

_TABLE = re.compile(r"(?i)\.(?:[ct]sv|jsonl|ndjson)$|(?:log|metrics?|scalars|history)\.json$")
_LOG = re.compile(r"(?i)\.(?:log|out|err|stdout|stderr)$|(?<![a-z])(?:logs?|stdout|stderr)(?:[\W_][\w.-]*)?\.txt$")
_ALWAYS_A_LOG = re.compile(r"(?i)(?:log|stdout|stderr|(?:nohup|slurm-[\d_]+)\.out|.*\.log\.[\d._-]+)")
# A build's probes, and tests' own files, fail on purpose.
_FAILS_ON_PURPOSE = re.compile(r"config\.log$|meson-log|[/\\](?:CMakeFiles|pytest-of-|\.git[/\\])")
_COUNTS = re.compile(r"(?i)(?<![a-z])(?:step|epoch|iter(?:ation)?|update|batch)s?$")
_SAYS_METRICS = re.compile(r"(?i)metric|(?<![a-z])logs?(?![a-z])|history|progress|scalars|loss")


@dataclass(frozen=True)
class Written:
    path: str
    descriptor: int
    appends: bool | None  # None where the system does not say how a file is open.


def written_by(process: psutil.Process) -> list[Written]:
    """Where the system does not say how a file is open, those that have changed since the process began."""
    found = []
    with suppress(*PSUTIL_ERRORS):
        if psutil.LINUX:  # psutil leaves out a file that only the job's sandbox can see.
            return [Written(*file) for file in open_for_writing(process.pid)]
        for file in process.open_files():
            with suppress(OSError):
                if file.fd in (1, 2) or Path(file.path).stat().st_mtime >= process.create_time():
                    found.append(Written(file.path, file.fd, None))
    return found


def may_hold_metrics(name: str) -> bool:
    return is_event_file(name) or bool(_TABLE.search(name))


def is_plainly_a_log(path: Path, descriptors: Collection[int] = ()) -> bool:
    """Whether all its lines may leave the machine. `descriptors` are those by which it is written."""
    if _ALWAYS_A_LOG.fullmatch(path.name):
        return True
    if path.suffix.lower() == ".out":  # As often a result, as in `pg_dumpall > db.out`.
        return 2 in descriptors or path.with_suffix(".err").exists()
    return bool(_LOG.search(path.name))


def is_worth_reading(path: str, descriptors: set[int], folder: str) -> bool | None:
    """None while it is too short to tell. Only redirected output, or a file with a likely name, is opened."""
    name = Path(path).name
    if _FAILS_ON_PURPOSE.search(path.removeprefix(folder)):
        return False
    if is_event_file(name):
        return True
    is_output = bool(descriptors & {1, 2})
    is_table = may_hold_metrics(name) and not is_output
    if not (is_output or is_table or _LOG.search(name)):
        return False
    with Path(path).open("rb") as file:
        opening = file.read(OPENING_BYTES)
    if is_table:
        return _has_metrics(name, opening)
    if not opening:
        return 2 in descriptors or None
    return b"\0" not in opening or opening.startswith((b"\xff\xfe", b"\xfe\xff"))


def _has_metrics(name: str, opening: bytes) -> bool | None:
    *lines, _ = opening.decode("utf-8-sig", errors="replace").split("\n")
    rows = [line.strip() for line in lines if line.strip() and not line.startswith("#")][:5]
    if len(rows) < (1 if opening.lstrip().startswith(b"{") else 2):
        if len(opening) < OPENING_BYTES:
            return None
        return False
    if rows[0].startswith("{"):
        try:
            records = [dict(json.loads(row)) for row in rows]
        except (ValueError, TypeError, RecursionError):
            return False
        columns = [key for row in records for key in row]
        cells = [str(v) for row in records for v in row.values()]
    else:
        columns, *others = ([cell.strip('" ') for cell in re.split(r"[,;\t]", row)] for row in rows)
        cells = [cell for row in others for cell in row]
    measured = any(role_of(c) in (Role.LOSS, Role.GRADIENT, Role.SCORE) or "loss" in c.lower() for c in columns)
    over_time = any(map(_COUNTS.search, columns)) or bool(_SAYS_METRICS.search(name))
    return measured and over_time and all(len(cell) <= MAX_CELL for cell in cells)
