"""Ends a job's whole process tree, and confirms that it is gone."""

from contextlib import suppress

import psutil

from runtend.link.process import ProcessId, end_processes
from runtend.relay.order import MARK_VARIABLE

GRACE_S = 5


def stop_tree(root: ProcessId, mark: str | None) -> int:
    """TERM, then KILL. Returns how many processes are still there."""
    known = {root}
    for grace_s in (GRACE_S, 1, 1):  # A process may fork while it dies.
        known |= _relatives(known, mark)
        if not any(process.find() for process in known):
            break
        end_processes(list(known), grace_s)
    return sum(1 for process in known | _relatives(known, mark) if process.find())


def _relatives(known: set[ProcessId], mark: str | None) -> set[ProcessId]:
    found = list(filter(None, (process.find() for process in known)))
    if mark:
        everyone = psutil.process_iter(["environ"])
        found += [process for process in everyone if (process.info["environ"] or {}).get(MARK_VARIABLE) == mark]
    for process in list(found):
        with suppress(psutil.Error):
            found += process.children(recursive=True)
    return set(filter(None, (ProcessId.of(process.pid) for process in found))) - {ProcessId.of(psutil.Process().pid)}
