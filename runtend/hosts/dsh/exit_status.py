"""Reads how a command has ended from the lines that DSH adds to its output. A session's log has nothing else."""

import re
from typing import Any, NamedTuple

MARKERS_CHARS = 2000  # They are all within this much of the output's end.
# This follows the other lines when DSH has shortened a long result.
_SPILL_NOTE = re.compile(r"\n\n\(.* Full formatted result stored at: .*\)\Z")
# DSH's usual shell writes the first form unless the code is 0. Its persistent bash always writes the second.
# DSH ends neither with a line end, which tells them from the same words in a command's own output.
_EXIT_CODE = re.compile(r"^\[exit code: (-?\d+)\]\Z", re.MULTILINE)
_PERSISTENT_EXIT_CODE = re.compile(r"^\[Command finished with exit code (-?\d+)\]\Z", re.MULTILINE)
_KILLED = re.compile(r"^\[(?:killed by signal: \w+|exit code: null)\]\Z", re.MULTILINE)
_TIMED_OUT = re.compile(r"^\[timed out after \d+ms\]\Z", re.MULTILINE)
_MOVED_TO_BACKGROUND = re.compile(r"^\[still running after \d+ms; moved to background job ", re.MULTILINE)


class ExitStatus(NamedTuple):
    ok: bool
    code: int | None = None


def read_exit_status(arguments: Any, output: str, meta: Any) -> ExitStatus:
    """Return the status of a call to a shell tool. `meta` is that of its result."""
    end = _SPILL_NOTE.sub("", output[-MARKERS_CHARS:])
    is_usual_shell = isinstance(meta, dict) and "cwd" in meta  # Only that one gives its folder.
    found = _EXIT_CODE.search(end)
    if not found and not is_usual_shell:
        found = _PERSISTENT_EXIT_CODE.search(end)
    if found:
        code = int(found[1])
        return ExitStatus(ok=code == 0, code=code)
    if _KILLED.search(end) or _TIMED_OUT.search(end):
        return ExitStatus(ok=False)

    began_in_background = isinstance(arguments, dict) and arguments.get("run_in_background")
    if began_in_background or _MOVED_TO_BACKGROUND.search(end):
        return ExitStatus(ok=True)
    if is_usual_shell:
        return ExitStatus(ok=True, code=0)
    return ExitStatus(ok=True)  # The persistent shell adds no line when a command waits for input.
