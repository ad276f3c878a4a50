"""Puts into words what Claude Code asks of its person."""

from collections.abc import Mapping
from typing import Any

from runtend.hosts.transcripts.asking import questions_as_text, title_of_plan
from runtend.link.privacy import places_in
from runtend.link.sessions.raw_events import RawNeeds

QUESTION_TOOL = "AskUserQuestion"
PLAN_TOOL = "ExitPlanMode"
_SUBJECTS = ("file_path", "notebook_path", "url", "path", "query", "skill", "description")


def need_of(tool: str, given: object, workdir: str = "") -> RawNeeds:
    """Return what a call needs while its prompt is open."""
    if not isinstance(given, dict):
        given = {}
    places = [workdir, *places_in(given)]  # The link withholds what is asked in a folder that is excluded.
    if tool == QUESTION_TOOL:
        return RawNeeds(needs="answer", asked=questions_as_text(given.get("questions")), places=places)
    if tool == PLAN_TOOL:
        return RawNeeds(needs="answer", asked=_plan(given.get("plan")), places=places)
    return RawNeeds(needs="permission", asked=_action(tool, given), places=places)


def _plan(plan: object) -> str:
    heading = title_of_plan(plan)
    if not heading:
        return "Approve the plan"
    return f"Approve the plan: {heading}"


def _action(tool: str, given: Mapping[str, Any]) -> str:
    if tool.startswith("mcp__"):  # Its arguments mean whatever its server likes.
        return tool
    if given.get("command"):
        return str(given["command"])
    for name in _SUBJECTS:
        if given.get(name):
            return f"{tool} {given[name]}"
    return tool
