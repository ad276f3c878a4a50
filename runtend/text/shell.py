"""A shell command line as its simple commands, parsed with bash's grammar. Nothing is expanded or run."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, lru_cache
from itertools import pairwise
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from tree_sitter import Language, Node

# Whatever lies past these is left out, so that no line can take long.
MAX_CHARS = 16_000
MAX_DEPTH = 16
MAX_PIPES = 200  # The grammar takes quadratic time over a pipeline.

PIPES = ("|", "|&")


@dataclass(frozen=True, slots=True)
class Redirect:
    """`2>> err.log` is ("2", ">>", "err.log"), `> out` is ("1", ">", "out") and `2>&1` is ("2", ">&", "1")."""

    descriptor: str
    operator: str
    target: str

    @property
    def file(self) -> str | None:
        """The file that is written, unless the output goes to another descriptor or to a device."""
        is_descriptor = self.operator == ">&" and self.target.isdigit()
        if is_descriptor or self.target.startswith(("/dev/", ">(")):
            return None
        return self.target


@dataclass(frozen=True, slots=True)
class SimpleCommand:
    # Unquoted, from the program on, and never empty. `$HOME` and `$(date)` stay as they were written.
    words: tuple[str, ...]
    # What was looked through, outermost first: ("sudo", "bash", "uv run").
    wrappers: tuple[str, ...] = ()
    # The operators on either side: "&&", "||", "|", "|&", "&", ";" (also for a new line), or "" at an end.
    before: str = ""
    after: str = ""
    background: bool = False
    # Its own, and those of the groups that it is in.
    outputs: tuple[Redirect, ...] = ()
    heredoc: str | None = None
    # It stands in `$(…)` or `<(…)`, and is listed before the command that takes its output.
    substituted: bool = False

    @property
    def program(self) -> str:
        return _base_name(self.words[0])

    @property
    def arguments(self) -> tuple[str, ...]:
        return self.words[1:]

    @property
    def reads_pipe(self) -> bool:
        return self.before in PIPES

    @property
    def writes_pipe(self) -> bool:
        return self.after in PIPES


@lru_cache(maxsize=1024)
def simple_commands(line: str) -> tuple[SimpleCommand, ...]:
    """The commands in the order written. Text that is cut or invalid gives those that can be made out."""
    return tuple(_parse(line[:MAX_CHARS], depth=0))


def skip_options(words: Sequence[str], with_value: Sequence[str] = ()) -> Sequence[str]:
    """The words from the first operand on. `with_value` names the options that take the next word."""
    at = 0
    while at < len(words) and words[at].startswith("-"):
        if words[at] == "--":
            return words[at + 1 :]
        if words[at] in with_value:
            at += 2
        else:
            at += 1
    return words[at:]


class _Wrapper(NamedTuple):
    with_value: str = ""
    own_operands: int = 0


_WRAPPERS = {
    "bun x": _Wrapper("-p --package"),
    "bundle exec": _Wrapper(),
    "bunx": _Wrapper("-p --package"),
    "caffeinate": _Wrapper("-t -w"),
    "conda run": _Wrapper("-n --name -p --prefix --cwd"),
    "cross-env": _Wrapper(),
    "doas": _Wrapper("-u -C"),
    "env": _Wrapper("-u --unset -C --chdir"),
    "exec": _Wrapper("-a"),
    "gtimeout": _Wrapper("-s --signal -k --kill-after", own_operands=1),
    "ionice": _Wrapper("-c --class -n --classdata"),
    "mamba run": _Wrapper("-n --name -p --prefix --cwd"),
    "micromamba run": _Wrapper("-n --name -p --prefix --cwd"),
    "nice": _Wrapper("-n --adjustment"),
    "nohup": _Wrapper(),
    "npm exec": _Wrapper("--package -w --workspace"),
    "npx": _Wrapper("-p --package"),
    "pdm run": _Wrapper("-p --project"),
    "pipenv run": _Wrapper(),
    "pipx run": _Wrapper("--spec --python"),
    "pixi run": _Wrapper("-e --environment --manifest-path"),
    "pnpm dlx": _Wrapper("--package"),
    "pnpm exec": _Wrapper("--filter"),
    "poetry run": _Wrapper(),
    "setsid": _Wrapper(),
    "stdbuf": _Wrapper("-i -o -e"),
    "sudo": _Wrapper("-u --user -g --group -D --chdir -p --prompt -C"),
    "taskset": _Wrapper(own_operands=1),
    "time": _Wrapper("-f --format -o --output"),
    "timeout": _Wrapper("-s --signal -k --kill-after", own_operands=1),
    "unbuffer": _Wrapper(),
    "uv run": _Wrapper(
        "--with -w --with-editable --with-requirements -p --python --project --directory --package --extra --group "
        "--only-group --no-group --env-file --index"
    ),
    "uvx": _Wrapper("--from --with -w -p --python"),
    "xvfb-run": _Wrapper("-s --server-args -n --server-num"),
    "yarn dlx": _Wrapper("-p --package"),
}
_SHELLS = {"bash", "sh", "zsh", "dash", "ksh"}
_ASSIGNMENT = re.compile(r"[A-Za-z_]\w*=")


def _base_name(path: str) -> str:
    return path.rpartition("/")[2]


def _unwrap(words: Sequence[str]) -> SimpleCommand:
    wrappers: list[str] = []
    while len(wrappers) < MAX_DEPTH:
        program = _base_name(words[0])
        if program in _WRAPPERS:
            name = program
        else:
            name = " ".join([program, *words[1:2]])
        if (wrapper := _WRAPPERS.get(name)) is None:
            break
        inner = skip_options(words[len(name.split()) :], wrapper.with_value.split())[wrapper.own_operands :]
        start = next((at for at, word in enumerate(inner) if not _ASSIGNMENT.match(word)), None)
        if start is None:
            break  # A bare `env` is the program itself.
        words = inner[start:]
        wrappers.append(name)
    return SimpleCommand(tuple(words), tuple(wrappers))


def _script(command: SimpleCommand) -> str | None:
    """What a shell is given to run, by `-c` or by a here-document."""
    if command.program not in _SHELLS:
        return None
    options = [word for word in command.arguments if re.fullmatch(r"-[a-zA-Z]+", word)]
    # In `-euo pipefail`, the last letter takes a value.
    operands = skip_options(command.arguments, [option for option in options if option[-1] in "oO"])
    if not operands:
        return command.heredoc
    has_c = any("c" in word for word in command.arguments[: -len(operands)] if word in options)
    if has_c:
        return operands[0]
    return None


@cache
def _grammar() -> "Language":
    import tree_sitter_bash  # Most of our commands never parse one.
    from tree_sitter import Language

    return Language(tree_sitter_bash.language())


def _tree(text: str) -> "Node":
    from tree_sitter import Parser

    # With one byte for each character, offsets in the tree are offsets in the text.
    *piped, rest = re.sub(r"[^\x01-\x7f]", "_", text).split("|", MAX_PIPES)
    return Parser(_grammar()).parse("|".join([*piped, rest.replace("|", "_")]).encode()).root_node


def _parse(text: str, depth: int) -> list[SimpleCommand]:
    root = _tree(text)
    if root.has_error:
        # A line that was cut usually ends inside a quotation or a here-document, whose text is not commands.
        delimiters = re.findall(r"(?<!<)<<-?\s*['\"\\]?(\w+)", text)[-1:]
        for ending in [*(f"\n{delimiter}" for delimiter in delimiters), "'", '"']:
            if not (closed := _tree(text + ending)).has_error:
                root = closed
                text = text + ending
                break
    return _Reader(text).commands(root, depth)


_OPERATORS = {"&&", "||", "|", "|&", "&", ";"}
# The grammar nests these unlike bash does (`a && b > f | c`), so only the order of their parts is used.
_SEQUENCES = {"list", "pipeline", "redirected_statement", "negated_command", "heredoc_redirect", "ERROR"}
_COMMANDS = {"command", "declaration_command", "unset_command", "test_command"}
_GROUPS = {
    *("for_statement", "c_style_for_statement", "while_statement"),
    *("subshell", "compound_statement", "do_group", "function_definition"),
    *("if_statement", "elif_clause", "else_clause", "case_statement", "case_item"),
}
_SUBSTITUTIONS = {"command_substitution", "process_substitution"}
_ASSIGNMENTS = {"variable_assignment", "variable_assignments"}


@dataclass
class _Statement:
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


def _parts(parent: "Node", opened: set[str]) -> Iterator["Node"]:
    """Its children, with those of the types in `opened` replaced by theirs. A long list is too deep to recurse."""
    pending = parent.children[::-1]
    while pending:
        node = pending.pop()
        if node.type in opened:
            pending += node.children[::-1]
        else:
            yield node


def _statements(parent: "Node") -> list[_Statement]:
    found: list[_Statement] = []
    for node in _parts(parent, _SEQUENCES):
        if node.type in _COMMANDS or node.type in _GROUPS or node.type in _ASSIGNMENTS:
            found.append(_Statement(node))
        elif found and node.type in _OPERATORS and node.type != ";":
            found[-1].after = node.type
        elif found and node.type == "file_redirect":
            found[-1].redirects.append(node)
        elif found and node.type == "heredoc_start":
            found[-1].heredoc = node.parent
    for first, second in reversed(list(pairwise(found))):
        second.before = first.after = first.after or ";"
        # `&` sends the whole of `a && b | c` to the background.
        first.joins_background = first.after != ";" and second.background
    return found


def _substitutions(parent: "Node") -> Iterator["Node"]:
    pending = parent.named_children[::-1]
    while pending:
        node = pending.pop()
        if node.type in _SUBSTITUTIONS:
            yield node
        elif node.type != "subshell":
            pending += node.named_children[::-1]


def _within(outer: SimpleCommand, inner: list[SimpleCommand]) -> list[SimpleCommand]:
    """The commands of a group or a script, which take on what stands around it."""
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


class _Reader:
    def __init__(self, text: str) -> None:
        self.text = text

    def commands(self, parent: "Node", depth: int) -> list[SimpleCommand]:
        if depth > MAX_DEPTH:
            return []
        return [command for statement in _statements(parent) for command in self._expand(statement, depth + 1)]

    def _expand(self, statement: _Statement, depth: int) -> list[SimpleCommand]:
        node = statement.node
        redirects = [child for child in node.children if child.type == "file_redirect"] + statement.redirects
        if statement.heredoc:
            bodies = [part for part in statement.heredoc.children if part.type == "heredoc_body"]
        else:
            bodies = []
        place = SimpleCommand(
            words=(),
            before=statement.before,
            after=statement.after,
            background=statement.background,
            outputs=tuple(filter(None, map(self._output, redirects))),
            heredoc=self._text(bodies[0]) if bodies else None,
        )
        if node.type in _GROUPS:
            return _within(place, self.commands(node, depth))
        substituted = _within(
            SimpleCommand((), background=place.background, substituted=True),
            [command for inner in _substitutions(node) for command in self.commands(inner, depth)],
        )
        if subshells := [child for child in node.children if child.type == "subshell"]:  # `time (a; b)`
            return substituted + _within(place, self.commands(subshells[0], depth))
        words = self._words(node)
        # The grammar takes the words that follow a redirection for more of its targets.
        words += [self._word(word) for each in redirects for word in each.children_by_field_name("destination")[1:]]
        if not words or not words[0]:
            return substituted
        bare = _unwrap(words)
        command = replace(place, words=bare.words, wrappers=bare.wrappers)
        if (script := _script(command)) and (inner := _parse(script, depth)):
            return substituted + _within(replace(command, wrappers=(*command.wrappers, command.program)), inner)
        return [*substituted, command]

    def _words(self, node: "Node") -> list[str]:
        if node.type == "command":
            parts = node.children_by_field_name("name") + node.children_by_field_name("argument")
        elif node.type in _COMMANDS:
            parts = list(_parts(node, {"unary_expression", "binary_expression"}))
        else:
            parts = []
        return [self._word(part) for part in parts]

    def _output(self, redirect: "Node") -> Redirect | None:
        operator = next((child.type for child in redirect.children if not child.is_named), "")
        descriptor = redirect.child_by_field_name("descriptor")
        target = redirect.child_by_field_name("destination")
        if ">" not in operator or target is None:
            return None
        return Redirect(self._text(descriptor) if descriptor else "1", operator, self._word(target))

    def _word(self, node: "Node") -> str:
        joined = {"command_name", "concatenation", "variable_assignment"}
        return "".join(map(self._unquoted, _parts(node, joined) if node.type in joined else [node]))

    def _unquoted(self, node: "Node") -> str:
        text = self._text(node)
        match node.type:
            case "word":
                return re.sub(r"\\(.)", r"\1", text)
            case "raw_string":
                return text[1:-1]
            case "ansi_c_string":
                return re.sub(r"\\([nt'\\])", lambda found: {"n": "\n", "t": "\t"}.get(found[1], found[1]), text[2:-1])
            case "string":
                return re.sub(r'\\(?:\n|([$`"\\]))', r"\1", text[1:].removesuffix('"'))
        return text

    def _text(self, node: "Node") -> str:
        return self.text[node.start_byte : node.end_byte]
