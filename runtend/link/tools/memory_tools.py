"""The agent's tools for lessons."""

import time
from urllib.parse import quote

from runtend.detect.memory.lessons import describe_lessons, is_proven
from runtend.link.bridge.session import AgentSession
from runtend.link.connection.client import Client
from runtend.link.tools.refusals import ToolError, from_monitor
from runtend.protocol.events import Milestone
from runtend.protocol.lessons import Lesson
from runtend.protocol.status import SessionStatus, Supervision
from runtend.system.waiting import wait_until

HARVEST_WAIT_S = 4


def memory_search(query: str, session: AgentSession, client: Client) -> str:
    body = {"query": session.context.redactor.label(query, 4000)}
    found = from_monitor(session.id, lambda: client.call("POST", "/v1/lessons/search", body))
    lessons = [Lesson.model_validate(lesson) for lesson in found]
    return describe_lessons([lesson for lesson in lessons if is_proven(lesson)])


def memory_harvest(session: AgentSession, client: Client) -> str:
    def state() -> Supervision:
        found = SessionStatus.model_validate(client.call("GET", f"/v1/sessions/{quote(session.id)}")).supervision
        if not found or "memory" in found.unavailable:
            raise ToolError("MEMORY_UNAVAILABLE", "link.jobs_only is on, or memory.enabled is off")
        return found

    def harvest() -> str:
        before = state()
        # Through the spool, so that it comes after the steps that it is about.
        session.context.link.append([Milestone(type="harvest", session=session.id, at=time.time())])
        if not wait_until(lambda: state().harvests > before.harvests, HARVEST_WAIT_S, every_s=0.2):
            return "The harvest is under way."
        if stored := state().lessons - before.lessons:
            return f"New lessons stored: {stored}."
        return "Nothing new. A lesson needs an error that repeated, a change, and then the same check's success."

    return from_monitor(session.id, harvest)
