"""When an agent did what, in terms that name no host. `review` accounts for a session's time from this."""

from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

from runtend.protocol.events import Need, Seconds, Timestamp

Part = Literal["model", "tools", "subagents", "between_turns"]

# A shorter delay may be a hook that formats or checks the code, a shell that is starting, or a busy machine.
SHORTEST_INFERRED_WAIT_S = 30


class Span(NamedTuple):
    part: Part
    began: Timestamp
    ended: Timestamp
    line: int  # It counts from 0, as every line here does.


@dataclass
class TimedCall:
    tool: str
    given: Any
    line: int
    began: Timestamp  # When its turn came, which may be long after the model made it.
    ended: Timestamp | None = None
    result_line: int | None = None
    ran_s: Seconds | None = None  # For how long it really ran, if the host says.
    hit_its_limit: bool = False  # The host stopped waiting for it, even if the result's words do not say so.

    @property
    def elapsed_s(self) -> Seconds:
        return (self.ended or self.began) - self.began


@dataclass(frozen=True)
class CallWait:
    """A call waited for the person, although none of the transcript's events says so."""

    need: Need
    call: TimedCall
    seconds: Seconds  # They count from when the call began.
    asked: str = ""  # The question. It is not redacted yet.
    refused: bool = False


@dataclass
class Timeline:
    session: str = ""
    parent: str = ""  # A subagent's transcript names the session that it works for.
    folder: str = ""
    spans: list[Span] = field(default_factory=list)  # They may overlap.
    calls: list[TimedCall] = field(default_factory=list)  # The agent's own, as their results came.
    waits: list[CallWait] = field(default_factory=list)
    # By line, a name that is the same in a copy of the row, as a resumed or forked session holds one.
    row_names: dict[int, str] = field(default_factory=dict)
    copied_lines: set[int] = field(default_factory=set)  # The transcript itself shows that these are another's.

    def infer_prompt(self, call: TimedCall, ran_at_most_s: Seconds, *, refused: bool = False) -> None:
        """Take the part of a call's time for which it cannot have been running as a wait for permission."""
        waited_s = call.elapsed_s - ran_at_most_s
        if waited_s > 0 and call.ran_s is None:  # A delay that is too short to report makes no call slow, either.
            call.ran_s = ran_at_most_s
        if waited_s >= SHORTEST_INFERRED_WAIT_S:
            self.waits.append(CallWait("permission", call, waited_s, refused=refused))
