"""The tool that reads a skill. Only DSH can do that, so the plugin answers it without asking the link."""

from runtend.link.tools.refusals import ToolError
from runtend.link.tools.tool import Arguments, Caller, Tool


class SkillLoadArguments(Arguments):
    name: str


def refuse(asked: SkillLoadArguments, _: Caller) -> str:
    raise ToolError("SKILL_NOT_FOUND", "only DSH's plugin can read a skill")


TOOL = Tool(
    name="skill_load",
    description="Read a skill's instructions.",
    arguments=SkillLoadArguments,
    answer=refuse,
    read_only=True,
)
