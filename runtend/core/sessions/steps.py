"""A tool call and its result, boiled down to what the rules compare."""

import zlib
from dataclasses import dataclass

from runtend.core.events import Timestamp, ToolResult
from runtend.core.memory.words import clue
from runtend.core.sessions.calls import Call
from runtend.core.sessions.results import Result, loosely, read_result, steady
from runtend.core.text import brief

SHORT, LONG = 20, 300
TOGETHER_S = 1  # No model answers this fast, so results this close were asked for at once.


@dataclass(slots=True)
class Step:
    number: int
    at: Timestamp
    tool: str
    shown: str
    said: str = ""  # Its error, or its last line.
    clue: str = ""  # What a lesson about its error is filed under.
    # Hashes. An ending or obstacle of 0 means that there is none.
    call: int = 0
    wording: int = 0  # With its times and ids.
    result: int = 0
    verbatim: int = 0
    ending: int = 0
    obstacle: int = 0
    family: int = 0  # The same for complaints that differ only in their numbers and quotations.
    failed: bool = False  # As the host reports it. An obstacle without this was read from the output.
    from_tool: bool = False  # The tool itself refused, and no program ran.
    report: bool = False  # Its failure may be by design.
    passed: bool = False
    complains: bool = False  # It states an error, and does not merely say "not yet".
    edits: bool = False
    runs: bool = False
    waits: bool = False
    batch: int = 0  # Shared by calls that the model made at once, before it saw any of their results.
    path: str = ""
    old: int = 0
    new: int = 0
    undoes: bool = False

    @property
    def changed_files(self) -> bool:
        return self.edits and (self.runs or not self.failed)

    def describe(self) -> str:
        return f"{self.tool}: {self.shown}" + (f" -> {self.said}" if self.said else "")


def _hash(text: str) -> int:
    return zlib.crc32(text.encode(errors="replace"))


def _obstacle(event: ToolResult, call: Call, result: Result, failed: bool) -> str:
    if failed:
        # A search that finds nothing has met no obstacle, unless it is the same search again.
        return result.obstacle or (f"silent {event.exit_code}" if call.runs and not call.probes else call.text)
    if event.exit_code is not None:  # Only a pipe can have hidden a failure, and then the error is the last word.
        return result.obstacle if call.runs and result.error_is_last else ""
    return result.obstacle if (result.ends_badly if call.runs else result.is_system_error) else ""


def _batch(event: ToolResult, before: Step | None) -> int:
    """Where the host does not say, it is minus the millisecond at which the batch began."""
    if event.batch is not None:
        return event.batch
    began = -before.batch / 1000 if before else 0
    return before.batch if before and abs(event.at - began) < TOGETHER_S else -round(event.at * 1000)


def read_step(event: ToolResult, call: Call, number: int, before: Step | None) -> Step:
    failed = not event.ok or bool(event.exit_code)
    from_tool = failed and event.exit_code is None and not (call.runs and "command" in event.input)
    result = read_result(event.output, failed=failed, from_tool=from_tool)
    obstacle = _obstacle(event, call, result, failed)
    # A short word of success is the same for any number of different calls.
    telling = len(result.substance) > (LONG if result.ends_well else SHORT)
    return Step(
        number=number,
        at=event.at,
        tool=event.tool[:40],
        shown=brief(call.text[:600], 110),
        said=brief(result.error, 130) if obstacle or call.runs else "",
        clue=clue(result.error) if obstacle else "",
        call=_hash(event.tool + (event.input_sha if call.edits else "") + steady(call.text, failed=bool(obstacle))),
        wording=_hash(call.text),
        result=_hash(result.substance),
        verbatim=_hash(event.output),
        ending=_hash(result.substance if result.ends_well else result.ending) if telling else 0,
        obstacle=_hash(obstacle),
        family=_hash(loosely(obstacle) if result.obstacle else obstacle),
        failed=failed,
        from_tool=from_tool,
        report=failed and result.is_report,
        passed=not obstacle and (result.ends_well or not result.ending),
        edits=call.edits,
        runs=call.runs,
        waits=call.waits and not result.says_over,
        complains=bool(obstacle) and (from_tool or result.ends_badly),
        batch=_batch(event, before),
        path=call.path[-120:],
        old=_hash(call.old),
        new=_hash(call.new + (event.input_sha if not call.old else "")),
        undoes=call.undoes,
    )
