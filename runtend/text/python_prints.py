"""What a Python command line and a script's source say about when the script's lines will be written."""

import ast
import re
import warnings
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

from runtend.text.shell import base_name

_PYTHON = re.compile(r"(?i)(?:python|pypy)[\d.]*t?(?:\.exe)?")  # macOS's is called `Python`.
_OPTIONS = re.compile(r"-(?P<flags>[a-bd-ln-zA-VYZ]*)(?:(?P<last>[cmWX])(?P<value>.*))?", re.DOTALL)
# With any of these, a script may write its lines at once, or send them elsewhere.
_MINDS_ITS_OUTPUT = re.compile(
    r"flush\s*=\s*(?!False|0)\w|stdout\.flush|\.reconfigure\(|line_buffering|sys\.stdout\s*=[^=]|redirect_stdout"
    r"|dup2\(|import[ \w,]* print\b|\bprint\s*=[^=]|def print\("
)
_LOOPS = (ast.For, ast.AsyncFor, ast.While)
_FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)


@dataclass(frozen=True)
class PythonProgram:
    given_as: Literal["file", "module", "text"]
    value: str


def buffering_program(words: Sequence[str]) -> PythonProgram | None:
    """Return what a command line runs, if that is Python without `-u`."""
    if not words or not _PYTHON.fullmatch(base_name(words[0])):
        return None
    rest = iter(words[1:])
    for word in rest:
        if not word.startswith("-"):
            return PythonProgram("file", word)
        option = _OPTIONS.fullmatch(word)
        if not option or word == "-" or "u" in option["flags"]:
            return None
        if not option["last"]:
            continue
        value = option["value"] or next(rest, "")
        if option["last"] == "c":
            return PythonProgram("text", value)
        if option["last"] == "m":
            return PythonProgram("module", value)
    return None


def imported_modules(source: str) -> list[str]:
    """Return the dotted names that the source may import. A relative one begins with its dots."""
    names = []
    for node in ast.walk(_parse(source)):
        if isinstance(node, ast.Import):
            names += [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            dots = "." * node.level
            if node.module:
                names += [f"{dots}{node.module}", *(f"{dots}{node.module}.{alias.name}" for alias in node.names)]
            else:
                names += [f"{dots}{alias.name}" for alias in node.names]
    return list(dict.fromkeys(names))


def prints_as_it_goes_unflushed(sources: Iterable[str]) -> bool:
    """Return whether a loop prints lines and nothing flushes them. A result that comes at the end is not held up."""
    trees = []
    for source in sources:
        if _MINDS_ITS_OUTPUT.search(source):
            return False
        trees.append(_parse(source))

    printers = {"print"}
    for function in _nodes(trees, _FUNCTIONS):
        if isinstance(function, _FUNCTIONS) and _calls(function, {"print"}):
            printers.add(function.name)
    return any(_calls(loop, printers) and _does_more_than_print(loop) for loop in _nodes(trees, _LOOPS))


def _nodes(trees: Iterable[ast.AST], kinds: tuple[type[ast.AST], ...]) -> Iterator[ast.AST]:
    for tree in trees:
        yield from (node for node in ast.walk(tree) if isinstance(node, kinds))


def _calls(scope: ast.AST, names: set[str]) -> bool:
    return any(_called_name(node) in names for node in ast.walk(scope))


def _called_name(node: ast.AST) -> str | None:
    """Return None for a `print` that is given a file."""
    if not isinstance(node, ast.Call) or any(keyword.arg == "file" for keyword in node.keywords):
        return None
    if isinstance(node.func, ast.Name):
        return node.func.id
    if isinstance(node.func, ast.Attribute) and node.func.attr != "print":  # A `console.print` flushes.
        return node.func.attr
    return None


def _does_more_than_print(loop: ast.AST) -> bool:
    """A loop that only prints is mostly a table of results."""
    body: list[ast.stmt] = getattr(loop, "body", [])
    return any(not (isinstance(line, ast.Expr) and _called_name(line.value) == "print") for line in body)


def _parse(source: str) -> ast.AST:
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # They would be about the job's code, and go to our standard error.
            return ast.parse(source)
    except (SyntaxError, ValueError, RecursionError, MemoryError):  # It may be for a newer Python than ours.
        return ast.Module(body=[], type_ignores=[])
