"""`runtend inspect`."""

import json
from typing import TYPE_CHECKING, Annotated

import typer

from runtend.cli import options
from runtend.errors import RuntendError

if TYPE_CHECKING:
    from runtend.protocol.samples import Sample


def inspect(
    name: Annotated[str | None, typer.Argument(metavar="[ID]", help="A watch, or the start of its id.")] = None,
    pid: Annotated[int | None, typer.Option(metavar="N", min=1, help="Any process of yours. Needs no monitor.")] = None,
    as_json: options.Json = False,
) -> None:
    """Show what a job's processes are doing or waiting for."""
    if (name is None) == (pid is None):
        raise typer.BadParameter("give either a watch's id or --pid")
    from runtend.link.processes.inspection import look_at

    if pid:
        sample, notes = look_at(pid)
    else:
        sample, notes = _look_at_watch(name or "")
    _show(sample, notes, as_json)


def _look_at_watch(name: str) -> "tuple[Sample, list[str]]":
    """Take a fresh sample if the job runs on this machine. Otherwise return the latest that the monitor has."""
    import socket

    from runtend.cli.connect import connect
    from runtend.cli.lookup import look_up
    from runtend.link.processes.inspection import look_at
    from runtend.protocol.status import WatchStatus

    watch = look_up(connect(), name)
    if not isinstance(watch, WatchStatus):
        raise RuntendError(f"you have no watch called {name!r}; `runtend status` lists them")
    if watch.health == "ended":
        raise RuntendError(f"the job {watch.health_detail}")

    root = watch.pid
    known = []
    if watch.sample and watch.sample.processes:
        known = [process.pid for process in watch.sample.processes]
        root = known[0]
    if root and watch.machine == socket.gethostname():
        return look_at(root, also=known)
    if not watch.sample:
        raise RuntendError("no process of this watch can be seen; give `watch` its --pid")
    return watch.sample, [f"This is the latest sample from {watch.machine}. Run `inspect` there for a fresh one."]


def _show(sample: "Sample", notes: list[str], as_json: bool) -> None:
    from runtend.protocol.hangs import diagnose
    from runtend.protocol.wording.sample import activity, describe_sample, place
    from runtend.text.display import printable

    summary = activity(sample) + place(sample)
    if as_json:
        hang = diagnose(sample)
        blocked = bool(hang and hang.counts_s)
        print(json.dumps({"summary": summary, "blocked": blocked, **sample.model_dump(), "notes": notes}, indent=2))
        return

    headline = summary[0].upper() + summary[1:]
    for line in [headline, "", *describe_sample(sample), *notes]:
        print(printable(line))
