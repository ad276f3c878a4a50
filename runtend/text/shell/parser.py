"""Turns a line's statements into simple commands."""

import re
from dataclasses import replace
from functools import lru_cache
from typing import TYPE_CHECKING

from runtend.text.shell import syntax
from runtend.text.shell.command import Redirect, SimpleCommand
from runtend.text.shell.syntax import Statement, children_of_type, flattened
from runtend.text.shell.wrappers import script_of, unwrap

if TYPE_CHECKING:
    from tree_sitter import Node

# Whatever lies past these is left out, so that no line can take long.
MAX_CHARS = 16_000
MAX_DEPTH = 16

_JOINED_WORDS = {"command_name", "concatenation", "variable_assignment"}

# Each kind of word has its own escapes.
_BARE_ESCAPE = re.compile(r"\\(.)")
_DOUBLE_QUOTED_ESCAPE = re.compile(r'\\(?:\n|([$`"\\]))')
_ANSI_C_ESCAPE = re.compile(r"\\([nt'\\])")
_CONTROL_CHARACTERS = {"n": "\n", "t": "\t"}


@lru_cache(maxsize=1024)
def simple_commands(line: str) -> tuple[SimpleCommand, ...]:
    """Return the commands in the order written. Text that is cut or invalid gives those that can be made out."""
    return tuple(_parse(line[:MAX_CHARS], depth=0))


def _parse(text: str, depth: int) -> list[SimpleCommand]:
    root, text = syntax.syntax_tree(text)
    return _TreeReader(text).commands(root, depth)


def _within(outer: SimpleCommand, inner: list[SimpleCommand]) -> list[SimpleCommand]:
    """Return the commands of a group or a script, each with what stands around the whole."""
    return [
        replace(
            command,
            wrappers=outer.wrappers + command.wrappers,
            before=command.before or outer.before,
            after=command.after or outer.after,
            background=command.background or outer.background,
            outputs=command.outputs + outer.outputs,
            substituted=command.substituted or outer.substituted,
        )
        for command in inner
    ]


class _TreeReader:
    def __init__(self, text: str) -> None:
        self.text = text

    def commands(self, parent: "Node", depth: int) -> list[SimpleCommand]:
        if depth > MAX_DEPTH:
            return []
        found = []
        for statement in syntax.statements(parent):
            found += self._expand(statement, depth + 1)
        return found

    def _expand(self, statement: Statement, depth: int) -> list[SimpleCommand]:
        node = statement.node
        redirects = children_of_type(node, "file_redirect") + statement.redirects
        surroundings = SimpleCommand(
            words=(),
            before=statement.before,
            after=statement.after,
            background=statement.background,
            outputs=self._outputs(redirects),
            heredoc=self._heredoc(statement),
        )
        if node.type in syntax.GROUPS:
            return _within(surroundings, self.commands(node, depth))

        substituted = self._substituted(statement, depth)
        subshells = children_of_type(node, "subshell")  # A command can hold one, as in `time (a; b)`.
        if subshells:
            return substituted + _within(surroundings, self.commands(subshells[0], depth))

        words = self._words(node, redirects)
        if not words or not words[0]:
            return substituted
        bare = unwrap(words)
        command = replace(surroundings, words=bare.words, wrappers=bare.wrappers)
        scripted = _commands_of_script(command, depth)
        if scripted:
            return substituted + scripted
        return [*substituted, command]

    def _substituted(self, statement: Statement, depth: int) -> list[SimpleCommand]:
        """Return the commands in the statement's `$(…)` and `<(…)`."""
        found = []
        for substitution in syntax.substitutions(statement.node):
            found += self.commands(substitution, depth)
        return _within(SimpleCommand((), background=statement.background, substituted=True), found)

    def _heredoc(self, statement: Statement) -> str | None:
        if not statement.heredoc:
            return None
        bodies = children_of_type(statement.heredoc, "heredoc_body")
        if not bodies:
            return None
        return self._text(bodies[0])

    def _words(self, node: "Node", redirects: list["Node"]) -> list[str]:
        parts = []
        if node.type == "command":
            parts = node.children_by_field_name("name") + node.children_by_field_name("argument")
        elif node.type in syntax.COMMANDS:
            parts = list(flattened(node, {"unary_expression", "binary_expression"}))
        # The grammar takes the words that follow a redirection for more of its targets.
        for redirect in redirects:
            parts += redirect.children_by_field_name("destination")[1:]
        return [self._word(part) for part in parts]

    def _outputs(self, redirects: list["Node"]) -> tuple[Redirect, ...]:
        outputs = []
        for redirect in redirects:
            operators = [child.type for child in redirect.children if not child.is_named]
            target = redirect.child_by_field_name("destination")
            if operators and ">" in operators[0] and target is not None:
                outputs.append(Redirect(self._descriptor(redirect), operators[0], self._word(target)))
        return tuple(outputs)

    def _descriptor(self, redirect: "Node") -> str:
        descriptor = redirect.child_by_field_name("descriptor")
        if not descriptor:
            return "1"
        return self._text(descriptor)

    def _word(self, node: "Node") -> str:
        if node.type in _JOINED_WORDS:
            return "".join(map(self._unquoted, flattened(node, _JOINED_WORDS)))
        return self._unquoted(node)

    def _unquoted(self, node: "Node") -> str:
        text = self._text(node)
        match node.type:
            case "word":
                return _BARE_ESCAPE.sub(r"\1", text)
            case "raw_string":
                return text[1:-1]
            case "ansi_c_string":
                return _ANSI_C_ESCAPE.sub(lambda found: _CONTROL_CHARACTERS.get(found[1], found[1]), text[2:-1])
            case "string":
                return _DOUBLE_QUOTED_ESCAPE.sub(r"\1", text[1:].removesuffix('"'))
        return text

    def _text(self, node: "Node") -> str:
        return self.text[node.start_byte : node.end_byte]


def _commands_of_script(command: SimpleCommand, depth: int) -> list[SimpleCommand]:
    """Return the commands that a shell is given to run, or none if the command is no such shell."""
    script = script_of(command)
    if not script:
        return []
    shell = replace(command, wrappers=(*command.wrappers, command.program))
    return _within(shell, _parse(script, depth))
