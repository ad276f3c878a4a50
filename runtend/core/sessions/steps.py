"""A tool call and its result, boiled down to what the rules compare."""

import zlib
from dataclasses import dataclass

from runtend.core.events import Timestamp, ToolResult
from runtend.core.sessions.calls import Call
from runtend.core.sessions.results import read_result, steady, without_numbers
from runtend.core.text import brief

SHORT = 20  # An answer such as "ok" is the same for any number of different, successful calls.
TOGETHER_S = 1  # No model answers this fast, so results this close were asked for at once.


@dataclass(slots=True)
class Step:
    number: int
    at: Timestamp
    tool: str
    shown: str
    said: str = ""  # Its error, or its last line.
    # Hashes. An ending or obstacle of 0 means that there is none.
    call: int = 0
    result: int = 0
    ending: int = 0
    obstacle: int = 0
    family: int = 0  # The same for a tool's complaints that differ only in their numbers.
    failed: bool = False  # As the host reports it. An obstacle without this was read from the output.
    report: bool = False  # Its failure may be by design.
    passed: bool = False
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


def read_step(event: ToolResult, call: Call, number: int, before: Step | None) -> Step:
    failed = not event.ok or bool(event.exit_code)
    from_tool = failed and event.exit_code is None and not (call.runs and "command" in event.input)
    result = read_result(event.output, from_tool=from_tool)
    call_hash = _hash(event.tool + (event.input_sha if call.edits else "") + steady(call.text))
    if failed:
        # A search that finds nothing has met no obstacle, unless it is the same search again.
        obstacle = _hash(result.obstacle) or (_hash(f"silent {event.exit_code}") if call.runs else call_hash)
    else:
        # With exit status 0, only a pipe can have hidden a failure, and then the error is the last word.
        looks_failed = result.ends_badly if event.exit_code is None else result.error_is_last
        obstacle = _hash(result.obstacle) if call.runs and looks_failed else 0
    if event.batch is not None:
        batch = event.batch
    else:
        batch = before.batch if before and 0 <= event.at - before.at < TOGETHER_S else -number
    return Step(
        number=number,
        at=event.at,
        tool=event.tool[:40],
        shown=brief(call.text[:600], 110),
        said=brief(result.error, 130) if obstacle or call.runs else "",
        call=call_hash,
        result=_hash(result.substance),
        ending=_hash(result.substance if result.ends_well else result.ending) if len(result.ending) > SHORT else 0,
        obstacle=obstacle,
        family=_hash(without_numbers(result.obstacle)) if from_tool and result.obstacle else obstacle,
        failed=failed,
        report=failed and result.is_report,
        passed=not obstacle and (result.ends_well or not result.ending),
        edits=call.edits,
        runs=call.runs,
        waits=call.waits and not result.says_over,
        batch=batch,
        path=call.path[-120:],
        old=_hash(call.old),
        new=_hash(call.new + (event.input_sha if not call.old else "")),
        undoes=call.undoes,
    )
