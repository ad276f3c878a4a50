"""The tool that reads a job's kept output, in bounded pieces."""

import socket
import time
from collections.abc import Callable
from functools import partial

from pydantic import Field

from runtend.errors import RuntendError
from runtend.link.kept.about import About
from runtend.link.kept.elsewhere import MonitorTail, where_the_rest_is
from runtend.link.kept.output import KeptOutput
from runtend.link.kept.parts import OWN_OUTPUT, Part, UnreadableError
from runtend.link.kept.store import KeptStore
from runtend.link.sessions.session_events import KEPT_OUTPUT_OF
from runtend.link.tools.log_piece import LogPiece, Wanted
from runtend.link.tools.refusals import ToolError, from_monitor
from runtend.link.tools.tool import Arguments, Caller, Tool
from runtend.protocol.status import WatchStatus
from runtend.protocol.wording.phrases import ago
from runtend.text.display import UNTRUSTED, brief
from runtend.text.patterns import BadPatternError, LinePattern

ANSWER_CHARS = 8000
MAX_PARTS = 6
FINISHED_WITHIN_S = 3
SEARCH_S = 5
COMMAND_CHARS = 200


class JobLogArguments(Arguments):
    job_id: str | None = None
    grep: str | None = Field(default=None, description="Regex")
    tail: int | None = Field(default=None, ge=1)
    start: int | None = Field(default=None, ge=1, description="Line number")


def job_log(asked: JobLogArguments, caller: Caller) -> str:
    wanted = Wanted(_pattern(asked.grep), asked.tail, asked.start)
    context = caller.session.context
    store = KeptStore(context.home)
    store.sweep_if_due(context.settings.keep)

    # Only this session's outputs, although the folder has those of the user's other sessions too.
    for about in reversed(store.of_session(caller.session.id)):
        if not asked.job_id or asked.job_id in (about.id, about.job):
            return _from_this_machine(store, store.once_finished(about, FINISHED_WITHIN_S), wanted, caller)

    watch = from_monitor(caller.session.id, partial(_watch_of, asked.job_id, caller))
    if watch:
        return _from_the_monitor(watch, wanted)
    raise ToolError("NOT_KEPT", _why_not_kept(asked.job_id, caller))


def _pattern(grep: str | None) -> LinePattern | None:
    if not grep:
        return None
    try:
        return LinePattern(grep)
    except BadPatternError as error:
        raise ToolError("INVALID_ARGUMENTS", f"grep: {error}") from None


def _from_this_machine(store: KeptStore, about: About, wanted: Wanted, caller: Caller) -> str:
    def parts() -> list[Part]:
        return KeptOutput(store, about, caller.session.context.redactor, caller.session.may_read).parts()

    def part_at(index: int) -> Part:
        return parts()[index]

    try:
        in_use = [index for index, part in enumerate(parts()) if not _is_empty(part)]
    except RuntendError as error:
        raise ToolError("NOT_KEPT", str(error)) from None

    heading = _heading(about.id, about.command, _state(about))
    rows = _rows([partial(part_at, index) for index in in_use[:MAX_PARTS]], wanted)
    if len(in_use) > MAX_PARTS:
        rows.append(f"({len(in_use) - MAX_PARTS} more files are left out: `runtend logs {about.id}` shows them)")
    return "\n".join([heading, *rows])


def _is_empty(part: Part) -> bool:
    try:
        return next(part.read(), None) is None and not part.unfinished()
    except UnreadableError:  # There is that to tell.
        return False


def _watch_of(name: str | None, caller: Caller) -> WatchStatus | None:
    watches = caller.monitor.session(caller.session.id).watches
    named = [watch for watch in watches if not name or name in (watch.id, watch.job)]
    if not named:
        return None
    return caller.monitor.watch(max(named, key=lambda watch: watch.started_at).id)


def _from_the_monitor(watch: WatchStatus, wanted: Wanted) -> str:
    heading = _heading(watch.id, watch.command or watch.name, where_the_rest_is(watch, socket.gethostname()))
    return "\n".join([heading, *_rows([partial(MonitorTail, watch)], wanted)])


def _rows(parts: list[Callable[[], Part]], wanted: Wanted) -> list[str]:
    deadline = time.monotonic() + SEARCH_S
    rows = []
    for open_part in parts:
        name = open_part().name
        if name != OWN_OUTPUT:
            rows.append(f"(from {brief(name, COMMAND_CHARS)})")
        try:
            rows += LogPiece(open_part, ANSWER_CHARS // len(parts), deadline).rows(wanted)
        except UnreadableError as error:
            rows.append(f"({error})")
    if not rows:
        return ["(no output)"]
    return [UNTRUSTED, *rows]


def _heading(name: str, command: str, state: str) -> str:
    return f'{KEPT_OUTPUT_OF} {name}, "{brief(command, COMMAND_CHARS)}": {state}.'


def _state(about: About) -> str:
    if about.shortfall:
        return about.shortfall
    if about.ended_at is not None:
        return f"it ended {ago(about.ended_at, time.time())}"
    return "it is still running"


def _why_not_kept(name: str | None, caller: Caller) -> str:
    if not caller.session.context.settings.keep.enabled:
        return "the user has switched the keeping of output off"
    if name in caller.session.jobs.running:
        return "that job is not watched yet; after watch_job, its output is kept from its start"
    kept = "only watched jobs, and tests and builds behind a filter, are kept"
    if name:
        return f"this session has no output of {brief(name, 80)}; {kept}"
    return f"this session has no output yet; {kept}"


TOOL = Tool(
    name="job_log",
    description="Read a job's output, even what `| tail` cut. Default: the latest job.",
    arguments=JobLogArguments,
    answer=job_log,
    read_only=True,
)
