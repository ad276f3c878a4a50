"""Whether anything in a command could tell that a filter's name has been redefined. Only what is listed cannot."""

import re
from collections.abc import Callable
from pathlib import Path

from tree_sitter import Node

from runtend.hosts.tap.filters import WRAPPED
from runtend.hosts.tap.shell import Shell
from runtend.hosts.tap.syntax import descendants, literal, text
from runtend.text.shell import simple_commands

ReadFile = Callable[[Path], str | None]

_FORMS = {
    *("program", "list", "pipeline", "redirected_statement", "negated_command", "subshell", "compound_statement"),
    *("if_statement", "elif_clause", "else_clause", "for_statement", "do_group", "comment"),
    *("command", "command_name", "declaration_command", "variable_assignment", "variable_assignments"),
    *("word", "number", "string", "string_content", "raw_string", "ansi_c_string", "concatenation", "brace_expression"),
    *("simple_expansion", "expansion", "subscript", "variable_name", "special_variable_name", "command_substitution"),
    *("file_redirect", "file_descriptor", "herestring_redirect"),
    *("heredoc_redirect", "heredoc_start", "heredoc_body", "heredoc_content", "heredoc_end"),
    *("test_command", "unary_expression", "binary_expression", "test_operator"),
}
_BUILTINS = {"cd", "pwd", "echo", "true", "false", ":", "test", "exit"}
_SET = re.compile(r"set(?: [-+][eu]+| [-+][eu]*o (?:pipefail|errexit|nounset))+")
_EXPANSION = re.compile(r"\$\{\w+(?:\[(?:\d+|[@*])\])?(?::?-[\w./-]*)?\}")
# These show the shell's insides, or change which filter runs and how.
_TELLING_VARIABLE = re.compile(
    r"_|PATH|path|CDPATH|cdpath|IFS|LANG|LC_\w+|GREP_\w+|POSIXLY_CORRECT|FUNCNEST|BASH\w*|ZSH\w*"
    r"|(?:dis_)?functions\w*|[gs]?aliases|commands|options|modules|parameters"
)
_A_PATH = re.compile(r'(?:~|\$HOME|\$PWD)/[\w./-]+|"\$\w+/[\w./-]+"')
# The shell would export our function, trace it, or give it a process group.
_TELLING_FLAGS = set("aimvx")
MAX_FOLDERS = 64


def mentions(command: str, name: str) -> int:
    """Count the name in the text itself, so that it counts too where the grammar and the shell might disagree."""
    return len(re.findall(rf"(?<![\w./-]){re.escape(name)}(?![\w./-])", command))


def could_observe(root: Node, shell: Shell, read: ReadFile) -> bool:
    if root.has_error or "cd" not in shell.builtins or _TELLING_FLAGS & set(shell.flags):
        return True
    if any(name.startswith("TRAP") for name in shell.functions):  # zsh runs these between commands.
        return True
    if any(mentions(text(root), name) for name in shell.global_aliases):
        return True
    for node in descendants(root):
        if not _is_plain_form(node):
            return True
        if node.type == "command" and not _is_plain_command(node, shell) and not _enters_a_venv(node, root, read):
            return True
    return False


def _is_plain_form(node: Node) -> bool:
    if not node.is_named:
        return node.type not in ("&", "select", "((")
    if node.type == "expansion":
        return bool(_EXPANSION.fullmatch(text(node).lstrip()))
    if node.type == "declaration_command":
        return _is_plain_export(node)
    if node.type == "special_variable_name":
        return text(node) in ("?", "$")
    if node.type == "variable_name":
        return not _TELLING_VARIABLE.fullmatch(text(node)) or _is_for_one_program(node)
    return node.type in _FORMS


def _is_plain_export(node: Node) -> bool:
    return node.children[0].type == "export" and all(one.type == "variable_assignment" for one in node.children[1:])


def _is_for_one_program(name: Node) -> bool:
    """Return whether the variable is set for one program alone, as in `LANG=C make`."""
    assignment = name.parent
    if not assignment or assignment.type != "variable_assignment" or not assignment.parent:
        return False
    return assignment.parent.type == "command"


def _is_plain_command(command: Node, shell: Shell) -> bool:
    word = command.child_by_field_name("name")
    if word is None:
        return False
    name = literal(word)
    if name is None:
        return bool(_A_PATH.fullmatch(text(word)))
    if name in WRAPPED:  # Each use is counted later, by this spelling.
        return text(word) == name and not shell.redefines(name)
    program = shell.program_for(name)
    if program:
        return program not in WRAPPED
    if shell.redefines(name):
        return False
    if name == "printf":
        return _only_prints(command)
    return name in _BUILTINS or bool(_SET.fullmatch(text(command)))


def _only_prints(printf: Node) -> bool:
    """Return whether it has no option. With -v, it sets a variable."""
    arguments = printf.children_by_field_name("argument")
    if not arguments:
        return False
    form = literal(arguments[0])
    return form is not None and not form.startswith("-")


def _enters_a_venv(command: Node, root: Node, read: ReadFile) -> bool:
    """Return whether it sources a venv's script, which is harmless in every folder that the command may be in."""
    if len(command.children) != 2 or text(command.children[0]) not in ("source", "."):
        return False
    script = _path(command.children[1])
    if script is None or script.parts[-2:] != ("bin", "activate"):
        return False
    found = False
    for folder in _folders(root):
        content = read(folder / script)
        if content is None:
            continue
        if any(part.program in ("source", ".", "eval") for part in simple_commands(content)):
            return False
        if any(mentions(content, name) or read(folder / script.with_name(name)) is not None for name in WRAPPED):
            return False
        found = True
    return found


def _folders(root: Node) -> list[Path]:
    """Return every folder that the command may be in, or nothing if a `cd` has a target that cannot be known."""
    folders = [Path()]
    for node in descendants(root):
        if node.type == "command" and text(node.child_by_field_name("name") or node) == "cd":
            if len(node.children) != 2:
                return []
            target = _path(node.children[1])
            if target is None or len(folders) > MAX_FOLDERS:
                return []
            # Each `cd` may or may not have happened.
            folders += [folder / target for folder in folders]
    return folders


def _path(word: Node) -> Path | None:
    if re.fullmatch(r"~/[\w./-]+", text(word)):
        return Path(text(word)).expanduser()
    name = literal(word)
    if not name or name.startswith(("-", "+")):
        return None
    return Path(name)
