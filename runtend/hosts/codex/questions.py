"""The questions and plans that wait for an answer, as a Codex transcript shows them. It shows no other prompt."""

from typing import Any

from runtend.hosts.transcripts.asking import questions_as_text, title_of_plan
from runtend.hosts.transcripts.reader import OpenCall

ASKING_TOOL = "request_user_input"
WAITING_TOOL = "sleep"


class Questions:
    def __init__(self) -> None:
        self._is_subagent = False
        self._is_planning = False
        self._plan = ""  # The latest of this turn.
        self.blocking = ""  # A question whose call returns with the answer.
        self.aside = ""  # A question that leaves the agent free to go on. Codex closes it when the turn ends.
        self.aside_is_awaited = False
        self.offered_plan = ""  # Codex asks whether to implement it, once its turn has ended.

    def note_origin(self, source: object) -> None:
        """Take the `source` of a thread. A forked subagent's transcript may go on to repeat its parent's."""
        if isinstance(source, dict) and "subagent" in source:
            self._is_subagent = True

    def turn_began(self, mode: object) -> None:
        self.drop()
        self._is_planning = mode == "plan" and not self._is_subagent

    def called(self, call: OpenCall) -> None:
        if call.tool == WAITING_TOOL:
            self.aside_is_awaited = bool(self.aside)
        else:  # The agent has found something to do without the answer.
            self._drop_aside()
        # In any other mode, Codex refuses the call or answers it by itself.
        if call.tool == ASKING_TOOL and self._is_planning and isinstance(call.given, dict):
            self.blocking = questions_as_text(call.given.get("questions"))

    def returned(self, call: OpenCall) -> None:
        if call.tool == ASKING_TOOL:
            self.blocking = ""

    def agent_said(self, item: dict[str, Any]) -> None:
        if item.get("questions") and not self._is_subagent:
            self.aside = questions_as_text(item["questions"], "title")

    def user_said(self) -> None:
        self._drop_aside()
        self._plan = ""
        self.offered_plan = ""

    def planned(self, plan: str) -> None:
        if self._is_planning:
            self._plan = title_of_plan(plan)

    def turn_completed(self) -> None:
        plan = self._plan
        self.drop()
        self.offered_plan = plan

    def drop(self) -> None:
        self.blocking = ""
        self.user_said()

    def _drop_aside(self) -> None:
        self.aside = ""
        self.aside_is_awaited = False
