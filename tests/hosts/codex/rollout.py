"""Writes the rows of a rollout, in the form that Codex 0.177.3 gave them, to a reader."""

import json

from runtend.hosts.codex.transcript import CodexTranscript
from runtend.link.sessions.raw_events import RawNeeds


class Rollout:
    def __init__(self, mode="default"):
        self.reader = CodexTranscript()
        self.needs = []
        self.begin_turn(mode)

    def write(self, kind, **payload):
        events = self.reader.translate({"type": kind, "payload": payload})
        self.needs += [(event.needs, event.asked) for event in events if isinstance(event, RawNeeds)]
        return events

    def begin_turn(self, mode="default"):
        self.write("event_msg", type="task_started", turn_id="turn", collaboration_mode_kind=mode)

    def end_turn(self, **fields):
        return self.write("event_msg", type="task_complete", **fields)

    def item(self, **item):
        self.write("event_msg", type="item_completed", item=item)

    def call(self, tool, **arguments):
        self.write("response_item", type="function_call", call_id=tool, name=tool, arguments=json.dumps(arguments))

    def result(self, tool):
        self.write("response_item", type="function_call_output", call_id=tool, output="")
