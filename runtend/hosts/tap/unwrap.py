"""The agent's command, out of the script in which Claude Code runs it. Other hosts give a shell the command alone."""

import re

from runtend.hosts.tap.syntax import descendants, literal_words, parse

# What follows the line that loads the prelude: other hooks' lines, then Claude Code's own.
_REST = re.compile(r"; fi\n(?P<hooks>(?:.*\n)*?)(?P<own>: && (?s:.*))")
_LAST_WORDS = re.compile(rb"(?: < /dev/null)? && pwd -P >\| \S+")


def unwrap(script: str, prelude: str) -> str | None:
    """All that will run after the prelude and is not Claude Code's own. None for a script of an unknown form."""
    if prelude not in script:
        return script
    rest = _REST.search(script, script.index(prelude))
    if not rest:
        return None
    for node in descendants(parse(rest["own"])):
        if node.type == "command" and _LAST_WORDS.fullmatch(rest["own"].encode(), node.end_byte):
            words = literal_words(node)
            if words and len(words) == 2 and words[0] == "eval":
                return rest["hooks"] + words[1]
    return None
