"""The syntax tree of a line, and the statements in it. The grammar is tree-sitter's."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache
from itertools import pairwise
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from tree_sitter import Language, Node

MAX_PIPES = 200  # The grammar takes quadratic time over a pipeline, so any further ones are left out.

_OPERATORS = {"&&", "||", "|", "|&", "&", ";"}
# The grammar nests these unlike bash does (`a && b > f | c`), so only the order of their parts is used.
_SEQUENCES = {"list", "pipeline", "redirected_statement", "negated_command", "heredoc_redirect", "ERROR"}
COMMANDS = {"command", "declaration_command", "unset_command", "test_command"}
GROUPS = {
    *("for_statement", "c_style_for_statement", "while_statement"),
    *("subshell", "compound_statement", "do_group", "function_definition"),
    *("if_statement", "elif_clause", "else_clause", "case_statement", "case_item"),
}
_SUBSTITUTIONS = {"command_substitution", "process_substitution"}
_ASSIGNMENTS = {"variable_assignment", "variable_assignments"}
_HEREDOC_DELIMITER = re.compile(r"(?<!<)<<-?\s*['\"\\]?(\w+)")  # `<<'EOF'`


@dataclass
class Statement:
    """A command or a group, and what stands around it."""

    node: "Node"
    before: str = ""
    after: str = ""
    joins_background: bool = False
    redirects: list["Node"] = field(default_factory=list)
    heredoc: "Node | None" = None

    @property
    def background(self) -> bool:
        return self.after == "&" or self.joins_background


@cache
def _grammar() -> "Language":
    import tree_sitter_bash  # Most of our commands never parse a line.
    from tree_sitter import Language

    return Language(tree_sitter_bash.language())


def syntax_tree(text: str) -> tuple["Node", str]:
    """Return the line's tree, and the text that the tree's offsets refer to."""
    root = _tree(text)
    if not root.has_error:
        return root, text

    # A line that was cut usually ends inside a quotation or a here-document, whose text is not commands.
    endings = ["'", '"']
    delimiters = _HEREDOC_DELIMITER.findall(text)
    if delimiters:
        endings.insert(0, f"\n{delimiters[-1]}")
    for ending in endings:
        closed = _tree(text + ending)
        if not closed.has_error:
            return closed, text + ending
    return root, text


def _tree(text: str) -> "Node":
    from tree_sitter import Parser

    # With one byte for each character, offsets in the tree are offsets in the text.
    ascii_text = re.sub(r"[^\x01-\x7f]", "_", text)
    *piped, rest = ascii_text.split("|", MAX_PIPES)
    bounded = "|".join([*piped, rest.replace("|", "_")])
    return Parser(_grammar()).parse(bounded.encode()).root_node


def flattened(parent: "Node", opened: set[str]) -> Iterator["Node"]:
    """Yield its children, with each whose type is in `opened` replaced by its own children."""
    # This is a loop, since the tree of a long line is too deep for recursion.
    pending = parent.children[::-1]
    while pending:
        node = pending.pop()
        if node.type in opened:
            pending += node.children[::-1]
        else:
            yield node


def statements(parent: "Node") -> list[Statement]:
    found: list[Statement] = []
    for node in flattened(parent, _SEQUENCES):
        if node.type in COMMANDS or node.type in GROUPS or node.type in _ASSIGNMENTS:
            found.append(Statement(node))
        elif found and node.type in _OPERATORS and node.type != ";":
            found[-1].after = node.type
        elif found and node.type == "file_redirect":
            found[-1].redirects.append(node)
        elif found and node.type == "heredoc_start":
            found[-1].heredoc = node.parent

    for first, second in reversed(list(pairwise(found))):
        if not first.after:
            first.after = ";"
        second.before = first.after
        # `&` sends the whole of `a && b | c` to the background.
        first.joins_background = first.after != ";" and second.background
    return found


def substitutions(parent: "Node") -> Iterator["Node"]:
    pending = parent.named_children[::-1]
    while pending:
        node = pending.pop()
        if node.type in _SUBSTITUTIONS:
            yield node
        elif node.type != "subshell":
            pending += node.named_children[::-1]


def children_of_type(parent: "Node", node_type: str) -> list["Node"]:
    return [child for child in parent.children if child.type == node_type]
