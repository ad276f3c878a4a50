"""Tells logs and metric files from a job's data, by their names and their first lines."""

import json
import re
from collections.abc import Collection
from pathlib import Path

from runtend.detect.jobs.observations.names import Role, role_of
from runtend.link.processes.files.open_files import STDERR, STDOUT
from runtend.link.reading.tensorboard import is_event_file

OPENING_BYTES = 4096
OPENING_ROWS = 5
MAX_CELL = 40  # A longer text in a row makes it a record of data.

_TABLE = re.compile(r"(?i)\.(?:[ct]sv|jsonl|ndjson)$|(?:log|metrics?|scalars|history)\.json$")
_LOG = re.compile(r"(?i)\.(?:log|out|err|stdout|stderr)$|(?<![a-z])(?:logs?|stdout|stderr)(?:[\W_][\w.-]*)?\.txt$")
_ALWAYS_A_LOG = re.compile(r"(?i)(?:log|stdout|stderr|(?:nohup|slurm-[\d_]+)\.out|.*\.log\.[\d._-]+)")
# A build's probes, and tests' own files, fail on purpose.
_FAILS_ON_PURPOSE = re.compile(r"config\.log$|meson-log|[/\\](?:CMakeFiles|pytest-of-|\.git[/\\])")
_COUNTS = re.compile(r"(?i)(?<![a-z])(?:step|epoch|iter(?:ation)?|update|batch)s?$")
_SAYS_METRICS = re.compile(r"(?i)metric|(?<![a-z])logs?(?![a-z])|history|progress|scalars|loss")

_UTF16_MARKS = (b"\xff\xfe", b"\xfe\xff")


def may_hold_metrics(name: str) -> bool:
    return is_event_file(name) or bool(_TABLE.search(name))


def is_plainly_a_log(path: Path, descriptors: Collection[int] = ()) -> bool:
    """Return whether all its lines may leave the machine. `descriptors` are those by which it is written."""
    if _ALWAYS_A_LOG.fullmatch(path.name):
        return True
    if path.suffix.lower() == ".out":  # Such a file is just as often a result, as in `pg_dumpall > db.out`.
        return STDERR in descriptors or path.with_suffix(".err").exists()
    return bool(_LOG.search(path.name))


def is_worth_reading(path: str, descriptors: set[int], folder: str) -> bool | None:
    """Return `None` while it is too short to tell. Only redirected output, or a file with a likely name, is opened."""
    name = Path(path).name
    if _FAILS_ON_PURPOSE.search(path.removeprefix(folder)):
        return False
    if is_event_file(name):
        return True

    is_output = STDOUT in descriptors or STDERR in descriptors
    is_table = may_hold_metrics(name) and not is_output
    if not (is_output or is_table or _LOG.search(name)):
        return False
    with Path(path).open("rb") as file:
        opening = file.read(OPENING_BYTES)
    if is_table:
        return _has_metrics(name, opening)
    if opening:
        return b"\0" not in opening or opening.startswith(_UTF16_MARKS)
    if STDERR in descriptors:
        return True
    return None


def _has_metrics(name: str, opening: bytes) -> bool | None:
    *whole_lines, _ = opening.decode("utf-8-sig", errors="replace").split("\n")
    rows = [line.strip() for line in whole_lines if line.strip() and not line.startswith("#")][:OPENING_ROWS]
    if opening.lstrip().startswith(b"{"):
        rows_needed = 1
    else:
        rows_needed = 2  # The first is the header.
    if len(rows) < rows_needed:
        if len(opening) < OPENING_BYTES:
            return None
        return False

    if rows[0].startswith("{"):
        columns, cells = _read_json_lines(rows)
    else:
        columns, cells = _read_csv(rows)
    over_time = any(map(_COUNTS.search, columns)) or bool(_SAYS_METRICS.search(name))
    return over_time and any(map(_is_a_measure, columns)) and all(len(cell) <= MAX_CELL for cell in cells)


def _read_json_lines(rows: list[str]) -> tuple[list[str], list[str]]:
    """Return the keys and the values. There are none if a row is not an object."""
    columns: list[str] = []
    cells: list[str] = []
    for row in rows:
        try:
            record = dict(json.loads(row))
        except (ValueError, TypeError, RecursionError):
            return [], []
        columns += record
        cells += map(str, record.values())
    return columns, cells


def _read_csv(rows: list[str]) -> tuple[list[str], list[str]]:
    """Return the header's names, and the cells of all the other rows."""
    cells = []
    for row in rows[1:]:
        cells += _split(row)
    return _split(rows[0]), cells


def _split(row: str) -> list[str]:
    return [cell.strip('" ') for cell in re.split(r"[,;\t]", row)]


def _is_a_measure(column: str) -> bool:
    return role_of(column) in (Role.LOSS, Role.GRADIENT, Role.SCORE) or "loss" in column.lower()
