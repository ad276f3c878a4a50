"""Secrets that only an earlier line gives away."""

from base64 import b64decode

import re2

from runtend.text.secrets.extent import QUOTE
from runtend.text.secrets.looks import is_placeholder, is_random
from runtend.text.secrets.redactor import Redactor
from runtend.text.secrets.rule import MASK, compiled, masked
from runtend.text.secrets.search import find_secrets

_MAX_BLOCK_LINES = 120  # More than an 8192-bit key has. A block that never ends must not hide the whole log.
_MAX_CARRIED = 500

_KEY_MARK = r"-----(BEGIN|END) [A-Z0-9 ]{0,20}PRIVATE KEY"
_KEY_HEADER = r"(?:Proc-Type|DEK-Info|Version|Comment): "
_KEY_LINE = r"[A-Za-z0-9+/=]{40,}|^\W*+[A-Za-z0-9+/=]++(?:\W|\\n)*+$"  # A long run of Base64, or nothing else.
_KEY_REST = r"(?<!\S)[A-Za-z0-9+/=]+$"
_KEY_START = r"[A-Za-z0-9+/=]{6,}"

_SCALAR = r"([\s+-]*+)([\w.-]+): [|>][+-]?$"
_MAPPING = r"(\s*+)(data|stringData):$"
_ENTRY = r"\s*+[\w.-]+: (.+)"

# The lines that the next one goes on from.
_SHELL_LINE = r" \\\\?$"
_YAML_ITEM = r"- (\S+)$"
_QUOTED_ITEM = r"""(?:^|[\[(,] ?)\\?["'][^"']+["'],$"""
_NAME_OF_A_VALUE = r"""(?i:name|key)\\?["']?(?:: \\?["']?|>)[\w./-]+(?:\\?["'],|</\w+>)?$"""
_NAME_OF_A_STRING = r"""(?i:pass|secret|token|key|cookie)[\w-]*\\?["']?:(?: \[)?$"""
_TYPE_OF_A_VALUE = r"""\s*\\?"Type\\?": """  # AWS prints it between the name and the value.
_OPENING = re2.compile(
    rf"(?m)PRIVATE KEY|: [|>][+-]?$|[dD]ata:$"
    rf"""|{_SHELL_LINE}|(?:^|[\t→ ] |\t){_YAML_ITEM}|["'],$|{_NAME_OF_A_VALUE}|{_NAME_OF_A_STRING}""".encode()
)
# What a viewer or a log puts before each line of a file: its number, a service's name, or a time and a logger.
_MARGIN = r"\s*+\d++[\t→]|[\w.-]++\s++\| |\d{4}-[\d-]{5}[T ][\d:.,Z+]++ (?:[A-Z]{4,7} (?:\w++\.[\w.]++: )?)?"
_ESCAPED_END = "\\n"


class _PrivateKey:
    def __init__(self) -> None:
        self.lines_left = 0
        self._has_body = False

    def mask(self, line: str, above: list[str]) -> str:
        """Mask a line. A key's end may show that the line `above` it must be masked too."""
        marks = []
        if "PRIVATE KEY" in line:
            marks = compiled(_KEY_MARK).findall(line)
        if marks:
            self._read_marks(marks, line, above)
            return line
        if self.lines_left:
            self.lines_left -= 1
            return self._masked(line)
        return line

    def _read_marks(self, marks: list[str], line: str, above: list[str]) -> None:
        if marks[0] == "END" and above:  # The body's short last line, if its start went unseen.
            above[-1] = compiled(_KEY_REST).sub(MASK, above[-1])
        if marks[-1] == "BEGIN" and line.rstrip(" \"'\\n").endswith("-----"):
            self.lines_left = _MAX_BLOCK_LINES
        else:
            self.lines_left = 0
        self._has_body = False

    def peek(self, line: str) -> str:
        """Mask an unfinished line."""
        if self.lines_left:
            return compiled(_KEY_START).sub(MASK, line)
        return line

    def _masked(self, line: str) -> str:
        _, text = _without_margin(line)
        if compiled(_KEY_LINE).search(text):
            self._has_body = True
            return MASK
        if self._has_body:  # Another program's line, or the body's short last one behind a margin that we do not know.
            return compiled(_KEY_REST).sub(MASK, line)
        if not compiled(_KEY_HEADER).search(text):  # An error has only quoted a key's first line.
            self.lines_left = 0
        return line


class _YamlBlock:
    """The lines under `password: |`, and the entries of a Kubernetes Secret."""

    def __init__(self) -> None:
        self.lines_left = 0
        self._name = ""
        self._indent = 0

    def mask(self, line: str) -> str:
        if self._holds(line):
            self.lines_left -= 1
            return self._masked(line, unfinished=False)
        self.lines_left = 0
        self._open(line)
        return line

    def peek(self, line: str) -> str:
        """Mask an unfinished line."""
        if self._holds(line):
            return self._masked(line, unfinished=True)
        return line

    def _masked(self, line: str, *, unfinished: bool) -> str:
        entry = compiled(_ENTRY).fullmatch(line)
        if self._name == "data":  # Much else is called so, and kubectl prints `kind: Secret` only below it.
            if entry and (unfinished or _is_encoded(entry[1][:400])):
                return masked(line, [entry.span(1)])
            return line
        if self._name == "stringData" and entry:
            if is_placeholder(entry[1]):
                return line
            return masked(line, [entry.span(1)])
        return line[: _indent(line)] + MASK

    def _holds(self, line: str) -> bool:
        return self.lines_left > 0 and _indent(line) > self._indent

    def _open(self, line: str) -> None:
        opening = compiled(_SCALAR).match(line)
        if not opening or not Redactor.is_secret(opening[2]):
            opening = compiled(_MAPPING).match(line)
        if opening:
            self._indent = len(opening[1])
            self._name = opening[2]
            self.lines_left = _MAX_BLOCK_LINES


class _Continuation:
    """Reads a line together with those that it continues."""

    def __init__(self) -> None:
        self.carried = ""
        self._awaits_a_string = False  # Below `password:`, anything else is a mapping, or follows a prompt.

    def mask(self, line: str) -> str:
        result = self.peek(line)
        self._carry(line[-_MAX_CARRIED:].lstrip())
        return result

    def peek(self, line: str) -> str:
        if not self.carried:
            return line
        start = _indent(line)
        if line.startswith("- ", start):
            start += len("- ")
        if self._awaits_a_string and not compiled(QUOTE).match(line, start):
            return line
        shift = len(self.carried) - start
        spans = [(first - shift, end - shift) for first, end in find_secrets(self.carried + line[start:])]
        return masked(line, [span for span in spans if span[0] >= start])

    def _carry(self, line: str) -> None:
        self._awaits_a_string = False
        if self.carried and compiled(_TYPE_OF_A_VALUE).match(line):
            return
        if compiled(_SHELL_LINE).search(line):
            self._add(line.rstrip("\\"))
        elif compiled(_NAME_OF_A_VALUE).search(line):
            self.carried = f"{line} "
        elif compiled(_NAME_OF_A_STRING).search(line):
            self.carried = f"{line} "
            self._awaits_a_string = True
        elif compiled(_QUOTED_ITEM).search(line):
            self._add(f"{line} ")
        else:
            self._carry_yaml_item(line)

    def _carry_yaml_item(self, line: str) -> None:
        item = compiled(_YAML_ITEM).match(line)
        if item and _is_argument(item[1]):
            self._add(f"{item[1]} ")
        else:
            self.carried = ""

    def _add(self, text: str) -> None:
        self.carried = (self.carried + text)[-_MAX_CARRIED:]


def _may_open(line: str) -> bool:
    """Return whether a line may open a block. For a single line, this is much quicker than `_OPENING`."""
    if line.endswith(("|", ">", "-", "+", ":", "[", "\\", '",', "',")):
        return True
    return "ame: " in line or "ey: " in line or line.rpartition(" ")[0].endswith("-")


def _is_argument(item: str) -> bool:
    """Tell a list of arguments from a list of names, where the item after `password` is no password."""
    return item.startswith("-") or not Redactor.is_secret(item)


def _is_encoded(value: str) -> bool:
    """Return whether a value is Base64 of text or of random bytes. `ResNet50` is valid Base64, but of neither."""
    try:
        decoded = b64decode(value, validate=True)
    except ValueError:
        return False
    return decoded.isascii() or value.endswith("=") or is_random(value)


def _without_margin(line: str) -> tuple[str, str]:
    """Split a line into its margin and the rest."""
    margin = compiled(_MARGIN).match(line)
    if not margin:
        return "", line
    return margin[0], line[margin.end() :]


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip())


class LineRedactor:
    """Redacts one source's lines in order."""

    def __init__(self, redactor: Redactor) -> None:
        self._redactor = redactor
        self._key = _PrivateKey()
        self._yaml = _YamlBlock()
        self._continuation = _Continuation()

    def lines(self, lines: list[str]) -> list[str]:
        if not lines:
            return []
        text = "\n".join(lines)
        if self._is_inside() or _OPENING.search(text.encode(errors="replace")):
            text = "\n".join(self._without_blocks(lines))
        text = self._redactor.text(text)
        if _ESCAPED_END in text:
            return [self._within_string(line) for line in text.split("\n")]
        return text.split("\n")

    def leaves_alone(self, text: str, data: bytes) -> bool:
        """Return true only if these lines need not be given to `lines`. `data` is the text in UTF-8."""
        if self._is_inside() or _ESCAPED_END in text or _OPENING.search(data):
            return False
        return self._redactor.leaves_alone(text, data)

    def unfinished(self, line: str) -> str:
        line = self._key.peek(line)
        margin, line = _without_margin(line)
        line = self._yaml.peek(line)
        line = self._continuation.peek(line)
        return self._within_string(self._redactor.unfinished(margin + line))

    def _without_blocks(self, lines: list[str]) -> list[str]:
        kept: list[str] = []
        for line in lines:
            line = self._key.mask(line, kept)
            if self._is_inside() or _may_open(line):
                margin, line = _without_margin(line)
                line = self._yaml.mask(line)
                line = margin + self._continuation.mask(line)
            kept.append(line)
        return kept

    def _is_inside(self) -> bool:
        return bool(self._key.lines_left or self._yaml.lines_left or self._continuation.carried)

    def _within_string(self, line: str) -> str:
        """Mask a whole file that stands in one line of a JSON log, or in a repr."""
        if _ESCAPED_END not in line:
            return line
        inner = LineRedactor(self._redactor).lines(line.split(_ESCAPED_END))
        return _ESCAPED_END.join(inner)
