"""Reads where the time went in a DSH session. DSH logs each wait for the person, so none has to be inferred."""

from runtend.hosts.dsh.rows import Fields, arguments_of, result_in
from runtend.hosts.transcripts.reader import Row
from runtend.hosts.transcripts.timekeeper import Timekeeper
from runtend.hosts.transcripts.timeline import Part
from runtend.hosts.transcripts.times import parse_time
from runtend.protocol.events import Timestamp

SUBAGENT_TOOLS = ("subagent", "subagent_fork", "workflow")


class DshTimekeeper(Timekeeper):
    def __init__(self) -> None:
        super().__init__()
        self._lineage = ""  # The session that this one was forked from, or else itself.

    def read(self, line: int, row: Row) -> None:
        if row.get("type") == "session":
            self._read_header(row)
        at = parse_time(row.get("time"))
        if not at:
            return
        if self._lineage:  # A fork begins with its source's rows as they were.
            self.timeline.row_names[line] = f"{self._lineage} {row.get('seq', line)} {at}"

        data = row.get("data") or {}
        match row.get("type"):
            case "turn/start" | "user/message":
                self.clock.prompted(at, line)
            case "assistant/message" | "turn/end":
                self.clock.replied(at, line)
            case "tool/call":
                self.clock.called(data["callId"], data["name"], arguments_of(data), at, line)
            case "tool/ptc-dispatch-start":  # A call from inside `run_code`.
                self.clock.advance("tools", at, line)
                self.clock.called(data["subCallId"], data["name"], arguments_of(data), at, line)
            case "tool/result":
                self._end_call(result_in(data["message"])["toolCallId"], at, line)
            case "tool/ptc-dispatch":
                self._end_call(data["subCallId"], at, line)

    def _read_header(self, header: Fields) -> None:
        self.timeline.session = str(header.get("id") or "")
        self.timeline.folder = str(header.get("cwd") or "")
        source = str(header.get("parentSession") or "")
        if header.get("origin") == "subagent":
            self.timeline.parent = source

        self._lineage = self.timeline.session
        if header.get("isSeeded"):
            self._lineage = source

    def _end_call(self, call_id: str, at: Timestamp, line: int) -> None:
        call = self.clock.open.get(call_id)
        part: Part = "tools"
        if call and call.tool in SUBAGENT_TOOLS:
            part = "subagents"
        self.clock.returned(call_id, at, line, part)
