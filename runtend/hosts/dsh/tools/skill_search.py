"""The tool that finds a skill, for a session whose reduced surface lists none."""

from runtend.hosts.dsh.tools.search import SearchArguments, search
from runtend.link.tools.tool import Caller, Tool


class SkillSearchArguments(SearchArguments):
    query: str = ""


def skill_search(asked: SkillSearchArguments, _: Caller) -> str:
    return search(asked.query, asked.catalogue)


TOOL = Tool(
    name="skill_search",
    description="Find a skill: written instructions for a kind of task.",
    arguments=SkillSearchArguments,
    answer=skill_search,
    read_only=True,
)
