"""What the agent and the person say, boiled down to what the rules compare."""

import re
from dataclasses import dataclass

from runtend.text.display import brief

_WORD = re.compile(r"[\u3040-\u9fff]|\w+")  # Chinese and Japanese have no spaces.
_QUOTED = re.compile(
    r"(?s:```.*?(?:```|$))"  # A block of code may have been cut before its end.
    r"|`[^`\n]*`"
    r"|\"[^\"\n]*\""
    r"|(?m:^\s*[>|].*)"  # `> a quotation` or `| a row |`
)


@dataclass(frozen=True, slots=True)
class AgentReply:
    number: int
    shown: str
    words: list[str]
    prose: str  # These are its own sentences, without code, tables and quotations.


@dataclass(frozen=True, slots=True)
class UserRequest:
    """A message in the person's name. A script that keeps the agent going sends the same one again and again."""

    is_new: bool
    is_brief: bool  # It says nothing of the task, as "go on" does not.


def words_of(text: str) -> list[str]:
    return _WORD.findall(text.lower())


def read_reply(text: str, number: int) -> AgentReply:
    prose = _QUOTED.sub(" ", text).replace("*", "").replace("’", "'")
    return AgentReply(number=number, shown=brief(text, 200), words=words_of(text), prose=prose)
