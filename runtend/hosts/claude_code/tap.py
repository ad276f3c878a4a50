"""How Claude Code's shell loads the tap, and how the tap finds the agent's command in the script around it."""

import re
import shlex
from pathlib import Path

from runtend.hosts.tap.syntax import descendants, literal_words, parse

# What follows the line that loads the prelude: other hooks' lines, then Claude Code's own.
_REST = re.compile(r"; fi\n(?P<hooks>(?:.*\n)*?)(?P<own>: && (?s:.*))")
_LAST_WORDS = re.compile(rb"(?: < /dev/null)? && pwd -P >\| \S+")


def loading_line(prelude: Path) -> str:
    """Return the line that Claude Code puts before each command."""
    quoted = shlex.quote(str(prelude))
    return f"if [ -r {quoted} ]; then . {quoted}; fi"


def unwrap(script: str, prelude: str) -> str | None:
    """Return all that will run after the prelude and is not Claude Code's own, or None for an unknown form."""
    rest = _REST.search(script, script.index(prelude))
    if not rest:
        return None
    for node in descendants(parse(rest["own"])):
        if node.type == "command" and _LAST_WORDS.fullmatch(rest["own"].encode(), node.end_byte):
            words = literal_words(node)
            if words and len(words) == 2 and words[0] == "eval":
                return rest["hooks"] + words[1]
    return None
