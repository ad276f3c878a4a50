"""A command's exact form. `text.shell` makes the best of any text; here, whatever is in doubt is refused."""

import re
import shlex
from collections.abc import Iterator
from dataclasses import dataclass, field

import tree_sitter_bash
from tree_sitter import Language, Node, Parser

# The grammar nests these unlike a shell does (`a && b > f | c`), so only the order of their parts is used.
_SEQUENCES = {"program", "list", "pipeline", "redirected_statement", "negated_command", "heredoc_redirect"}
_STATEMENTS = {"command", "subshell", "compound_statement"}
# What bash and zsh both leave as it is, and `shlex` unquotes as they do.
_LITERAL = re.compile(r"""(?!=)(?:[\w.,:+@%/=-]|'[^']*'|"(?:[^"\\$`]|\\[^$`\n]|\$(?=["|)]))*")+""")


@dataclass
class Stage:
    node: Node
    redirects: list[str] = field(default_factory=list)


def parse(command: str) -> Node:
    return Parser(Language(tree_sitter_bash.language())).parse(command.encode()).root_node


def text(node: Node) -> str:
    return (node.text or b"").decode()


def descendants(node: Node) -> Iterator[Node]:
    """Yield the node and all that it holds, in the order written."""
    pending = [node]
    while pending:
        node = pending.pop()
        yield node
        pending.extend(reversed(node.children))


def literal(node: Node) -> str | None:
    """Return a word's value, or None if the shell would expand it."""
    if not _LITERAL.fullmatch(text(node)):
        return None
    return shlex.split(text(node))[0]


def literal_words(command: Node) -> list[str] | None:
    """Return the words of a simple command, or None unless all of them are literal."""
    if command.type != "command":
        return None
    words = []
    for child in command.children:
        word = literal(child)
        if word is None or child.type == "variable_assignment":
            return None
        words.append(word)
    return words


def pipelines(root: Node) -> list[list[Stage]]:
    """Return the pipelines that stand outside any group, loop, condition or substitution."""
    found: list[list[Stage]] = [[]]
    piped = False
    for node in _in_order(root):
        if node.type in ("|", "|&"):
            piped = True
        elif node.type in _STATEMENTS:
            if not piped:
                found.append([])
            found[-1].append(Stage(node))
            piped = False
        elif node.type in ("file_redirect", "herestring_redirect", "heredoc_start"):
            if found[-1]:
                found[-1][-1].redirects.append(text(node))
        elif node.type not in ("comment", "heredoc_body", "heredoc_end", "<<", "<<-"):
            if piped:  # A loop, say, which reads from the stages so far.
                found[-1].append(Stage(node))
            found.append([])
            piped = False
    return [stages for stages in found if len(stages) > 1]


def _in_order(node: Node) -> Iterator[Node]:
    if node.type in _SEQUENCES:
        for child in node.children:
            yield from _in_order(child)
    else:
        yield node
