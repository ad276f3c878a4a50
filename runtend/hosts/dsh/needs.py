"""Learns from the rows of a DSH session's log what it needs of its person.

DSH logs each approval when it is asked and when it is decided. A question lasts as long as the call that asks it.
So runtend needs no place among those who answer prompts, where a fault of ours could hold one up.
"""

from runtend.hosts.dsh.rows import Fields, arguments_of, result_in
from runtend.hosts.transcripts.asking import questions_as_text, title_of_plan
from runtend.hosts.transcripts.reader import Row
from runtend.link.privacy import places_in
from runtend.link.sessions.raw_events import RawNeeds

NOTHING = RawNeeds(needs=None)


class NeedReader:
    def __init__(self) -> None:
        self._calls: dict[str, Fields] = {}  # Those with no result yet, by id.
        self._prompts: dict[str, RawNeeds] = {}  # Those that are open, by the id of the approval or the call.
        self._failure: RawNeeds | None = None

    @property
    def need(self) -> RawNeeds:
        if self._prompts:
            return next(reversed(self._prompts.values()))  # DSH's page shows the newest.
        return self._failure or NOTHING

    def read(self, row: Row) -> list[RawNeeds]:
        """Return the session's need, if this row changes it."""
        before = self.need
        self._note(row.get("type"), row.get("data") or {})
        if self.need == before:
            return []
        return [self.need]

    def _note(self, row_type: object, data: Fields) -> None:
        match row_type:
            case "tool/call":
                self._begin_call(data["callId"], data)
            case "tool/result":
                self._end_call(result_in(data["message"])["toolCallId"])
            case "tool/ptc-dispatch-start":  # A call from inside `run_code`.
                self._begin_call(data["subCallId"], data)
            case "tool/ptc-dispatch":
                self._end_call(data.get("subCallId", ""))
            case "approval/asked":
                call = self._calls.get(data.get("callId", ""), {})
                self._prompts[data["id"]] = _permission(data, _named_arguments(call))
            case "approval/decided":
                self._prompts.pop(data["id"], None)
            case "assistant/message":  # A new turn alone is no recovery, since it may fail in the same way.
                self._failure = None
            case "user/message" if (data.get("source") or {}).get("kind") == "user":
                self._failure = None  # The person has come back, so the same error again is a new wait.
            case "turn/end":
                self._calls.clear()
                self._prompts.clear()
                self._failure = _failure(data.get("reason") or {})

    def _begin_call(self, call_id: str, call: Fields) -> None:
        self._calls[call_id] = call
        if call.get("name") == "ask_user_question":
            self._prompts[call_id] = _question(_named_arguments(call))
        elif call.get("name") == "exit_plan_mode":
            self._prompts[call_id] = _plan(_named_arguments(call))

    def _end_call(self, call_id: str) -> None:
        self._calls.pop(call_id, None)
        self._prompts.pop(call_id, None)


def _named_arguments(call: Fields) -> Fields:
    given = arguments_of(call)
    if isinstance(given, dict):
        return given
    return {}


def _permission(approval: Fields, given: Fields) -> RawNeeds:
    places = places_in(given)
    tool = approval["toolName"]
    if given.get("command") and not given.get("path"):  # An editor's `command` is only a verb.
        asked = str(given["command"])
    elif places:
        asked = f"{tool} {places[0]}"
    elif approval.get("reason"):
        asked = f"{tool}: {approval['reason']}"
    else:
        asked = tool
    return RawNeeds(needs="permission", asked=asked, places=places)


def _question(given: Fields) -> RawNeeds:
    return RawNeeds(needs="answer", asked=questions_as_text(given.get("questions")))


def _plan(given: Fields) -> RawNeeds:
    title = title_of_plan(given.get("plan"))
    return RawNeeds(needs="answer", asked=f"Approve the plan: {title}")


def _failure(reason: Fields) -> RawNeeds | None:
    """Return why a turn has died, if it has. DSH retries within the turn, so it has given up by now."""
    if reason.get("kind") != "error":
        return None
    error = reason.get("error") or {}
    return RawNeeds(needs="failed", asked=error.get("message", ""))
