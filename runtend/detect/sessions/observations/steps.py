"""A tool call and its result: the little that is stored, and what the rules compare."""

import re
import zlib
from collections.abc import Callable
from dataclasses import dataclass, field, fields
from enum import IntEnum
from operator import attrgetter
from typing import Any

from runtend.protocol.events import Timestamp, ToolResult
from runtend.text.calls import Call, Passage
from runtend.text.display import brief
from runtend.text.results import (
    Result,
    Screen,
    finds_nothing,
    has_text,
    loosely,
    read_result,
    read_screen,
    says_no,
    steady,
    tests_passed,
    turns_down,
    was_cut,
)
from runtend.text.words import clue

TOGETHER_S = 1  # No model answers this fast, so results this close were asked for at once.
NO_EXIT_YET = -1  # The exit code that some hosts give to a command that is still running.
ACKNOWLEDGEMENT = 20  # Characters. An output this short may be the same for any number of different calls.
_COMMENT = re.compile(r"(?<!\S)# .*")  # Some models think aloud in them.


@dataclass(slots=True, eq=False)
class StepRecord:
    """What a session stores. Status and the judge show it, and the rules' cache is rebuilt from it."""

    number: int
    at: Timestamp
    tool: str
    shown: str
    said: str = ""  # Its error, or its last line.
    clue: str = ""  # What a lesson about its error is filed under.
    failed: bool = False  # As the host reports it.
    blocked: bool = False  # It failed, or its output says so.
    edits: bool = False
    runs: bool = False
    tokens: int = 0  # All that the session had used before it.
    batch: int = 0  # Shared by calls that the model made at once, before it saw any of their results.

    def describe(self) -> str:
        return f"{self.tool}: {self.shown}" + (f" -> {self.said}" if self.said else "")


class Change(IntEnum):
    NOTHING = 0
    RESULT = 1
    FILES = 2


@dataclass(slots=True, eq=False)
class Step(StepRecord):
    # Hashes.
    call: int = 0
    approach: int = 0  # The same for calls that differ only in numbers and ids.
    result: int = 0
    obstacle: int = 0
    family: int = 0  # The same for obstacles that differ only in numbers and quotations.
    old: int = 0
    new: int = 0

    change: Change = Change.RESULT  # Set by `Progress`.
    is_poll: bool = False  # Set by `Polls`.
    rebuilt: bool = False  # From its record, so its hashes are only of the text shown.
    refused: bool = False  # By the tool itself, and no program ran.
    report: bool = False  # Its failure may be by design.
    partial: bool = False  # The host cut its output, and what is left names no cause.
    textless: bool = False  # A tool's result that cannot be compared, such as a screenshot.
    passed: bool = False
    unclear: bool = False  # A command's output, where nothing says whether it worked.
    complains: bool = False  # It states an error, and does not merely say "not yet".
    waits: bool = False
    at_terminal: bool = False
    needs_shell: bool = False
    only_prints: bool = False
    held_by: str | None = None  # The screen's last line, if the terminal did not come back to a shell.
    tests_passed: bool | None = None
    may_mend: bool = False  # It may have changed what a check would say.
    reads: list[Passage] = field(default_factory=list)
    path: str = ""
    undoes: bool = False
    tree_changed: bool = False  # The link saw that, whatever the call looks like.

    @property
    def changed_files(self) -> bool:
        # A failing run may leave files too, and is no progress for that.
        return (self.edits and (self.runs or not self.blocked)) or (self.tree_changed and not self.blocked)

    @property
    def mark(self) -> tuple[int, int]:
        """The same for the same call with the same result. A success with another id is the next item of a list."""
        return self.approach if self.blocked else self.call, self.result

    def record(self) -> StepRecord:
        return StepRecord(*_stored_fields(self))


_stored_fields: Callable[[StepRecord], tuple[Any, ...]] = attrgetter(*(stored.name for stored in fields(StepRecord)))


def text_hash(text: str) -> int:
    return zlib.crc32(text.encode(errors="replace"))


def rebuilt_step(record: StepRecord) -> Step:
    call = text_hash(record.tool + record.shown)
    result = text_hash(record.said or str(record.number))
    step = Step(*_stored_fields(record))
    step.call = call
    step.approach = call
    step.result = result
    step.rebuilt = True
    step.obstacle = step.family = result * record.blocked
    return step


def read_step(event: ToolResult, call: Call, number: int, before: StepRecord | None) -> Step:
    failed = (not event.ok or bool(event.exit_code)) and (call.runs or not finds_nothing(event.output))
    refused = failed and event.exit_code is None and not (call.runs and "command" in event.input)
    refused |= call.edits and not call.shell and turns_down(event.output)
    result = read_result(event.output, failed=failed, from_tool=refused)
    screen = read_screen(event.output)
    if call.runs:
        broke = result.ends_badly
    else:
        broke = result.is_system_error
    if call.probes and says_no(event.output, event.exit_code) and not broke:
        failed = refused = False  # No match, or a difference, is an answer.
    blocked = failed or refused or _output_says_failed(event, call, result)
    if event.output_sha and (result.has_gap or not call.typed):
        whole = event.output_sha
    else:
        whole = result.substance
    # With no word of why, only the same call meets the same obstacle.
    if blocked:
        obstacle = result.obstacle or whole or call.text
    else:
        obstacle = ""
    if blocked and not (failed or refused or call.typed):  # It may have done its work, and then printed a banner.
        obstacle += result.opening
    plain = result.ends_well or len(result.substance) <= ACKNOWLEDGEMENT
    if call.shell:
        bare = _COMMENT.sub("", call.text).strip()
    else:
        bare = call.text
    return Step(
        number=number,
        at=event.at,
        tool=event.tool[:40],
        shown=brief(call.text[:600], 110),
        said=brief(result.error, 130) if blocked or call.runs else "",
        clue=clue(result.error) if blocked else "",
        failed=failed,
        blocked=blocked,
        edits=call.edits and not (event.tree_changed is False and call.edits_in_place),
        tree_changed=bool(event.tree_changed) and (call.runs or call.edits),
        runs=call.runs,
        batch=_batch(event, before),
        call=text_hash(event.tool + event.input_sha + call.text),
        approach=text_hash(event.tool + event.input_sha * call.edits + re.sub(r"#|\d+", "", steady(bare))),
        result=text_hash(whole),
        obstacle=text_hash(obstacle),
        family=text_hash(loosely(obstacle) or obstacle),
        old=text_hash(call.old),
        new=text_hash(call.new + (event.input_sha if not call.old else "")),
        refused=refused,
        report=failed and result.is_report,
        partial=call.runs and not (event.output_sha or result.obstacle) and was_cut(event.output),
        textless=not (call.shell or call.typed or call.edits or has_text(event.output)),
        passed=not blocked and plain,
        unclear=call.typed and event.exit_code is None and not plain,
        complains=blocked and (refused or result.ends_badly),
        waits=call.waits and not result.says_over,
        at_terminal=call.shell or call.typed or call.waits,
        # A command that is sent to the background has a terminal of its own.
        needs_shell=call.needs_shell and (call.typed or not call.backgrounds),
        only_prints=call.only_prints and not (failed or call.typed),
        held_by=brief(screen.last_line, 80) if _is_held(event, call, screen) else None,
        tests_passed=_tests_passed(event, call, failed),
        may_mend=call.may_mend,
        reads=[] if failed else [read._replace(path=read.path[-120:]) for read in call.reads[:8]],
        path=call.path[-120:],
        undoes=call.undoes,
    )


def _output_says_failed(event: ToolResult, call: Call, result: Result) -> bool:
    if event.exit_code is not None:  # Only a pipe can have hidden a failure, and then the error is the last word.
        return call.runs and result.error_is_last
    if event.tool.startswith("wait"):  # That it timed out only says that the others are still at work.
        return False
    # What another tool returns may be about an error, as a ticket or a review is.
    if call.shell and call.runs:
        return result.ends_badly
    return result.is_system_error


def _is_held(event: ToolResult, call: Call, screen: Screen) -> bool:
    if screen.at_prompt or event.exit_code == 0:
        return False
    if event.exit_code == NO_EXIT_YET or (call.typed and event.exit_code is None):
        return True
    return (call.shell or call.waits) and (screen.reads_keys or screen.still_running)


def _tests_passed(event: ToolResult, call: Call, failed: bool) -> bool | None:
    """None if it ran none. A run that does not say may have passed."""
    if call.runs or call.waits:
        summary = tests_passed(event.output)
    else:
        summary = None
    if call.tests:
        if summary is not None:
            return summary
        return not (failed and call.only_tests)
    if failed and summary is False:
        return False
    return summary or None


def _batch(event: ToolResult, before: StepRecord | None) -> int:
    """Where the host does not say, it is minus the millisecond at which the batch began."""
    if event.batch is not None:
        return event.batch
    if before:
        began = -before.batch / 1000
    else:
        began = 0
    if before and abs(event.at - began) < TOGETHER_S:
        return before.batch
    return -round(event.at * 1000)
