"""What an error line is. Each use needs another strength, and all are built from the words here.

From the strictest to the loosest:

- `signatures.toml` weighs a job's lines, and one of them may be reported. It takes words from here as `{{name}}`.
- `is_error_line` picks the errors out of the result of an agent's call, which counts only if it repeats. A result
  also ends badly with any line that is grave in that table.
- `sounds_odd` decides whether a new kind of line is worth a question to the judge.
- `hints_at_trouble` decides only how soon output is read.
"""

import re

from runtend.text.output.verdicts import COUNT_OF_FAILED

CANNOT = "cannot|can't|could not|couldn't"
FAILED_TO = "failed to|unable to"
ERROR_LEVEL = "ERROR|FATAL|FAILED"
BAD_PATH = "no such file|permission denied"
_BAD_PATH_IN_CHINESE = "没有那个文件|权限不够"
_TURNED_AWAY = "denied|refused"
_NOT_FINITE = r"\b(?:nan|inf)\b"

ERROR_LINE = re.compile(
    rf"(?:Error|Exception|Warning)\b(?::|$)|\b(?:{ERROR_LEVEL}|FAIL)\b|(?i:\b(?:error|fatal|panic)(?:\[\w+\])?:)|ERR!"
    rf"|(?i:\b(?:{CANNOT}|{FAILED_TO}|{_TURNED_AWAY}|not found|no such|timed out|invalid|unrecognized"
    r"|unknown (?:option|command|argument)|no module named|segmentation fault|usage:))"
    rf"|(?i:{COUNT_OF_FAILED})|^(?:Error|not ok)\b|\bfailed:"
    r"|错误|失败|找不到|未找到|没有那个|权限不够|无法"
)
_ASIDE = re.compile(r"(?i)\W*(?:npm )?(?:warn(?:ing)?|notice)\b")

_ODD_WORDS = f"error|fail|fatal|abort|exception|panic|cannot|unable|{_TURNED_AWAY}|timed? ?out"
_ODD = re.compile(f"(?i){_NOT_FINITE}|{_ODD_WORDS}")
_HINT = re.compile(
    rf"{_ODD_WORDS}|{CANNOT}|err|traceback|kill|fault|crash|dump|died|dead|refus|reset|not found|no s[pu]|out of"
    r"|couldn|exceed|exhaust|overflow|unreach|terminat|cancel|retry|wait|nan\b|inf\b|oom\b|[错败法死足超溢]"
)
_NON_FINITE_NUMBER = re.compile(f"(?i){_NOT_FINITE}")

# What the operating system says, whichever program passes it on. Those in `of_name` are about a file or a command.
SYSTEM_ERROR = re.compile(
    rf"(?i)(?P<of_name>{BAD_PATH}|command not found|{_BAD_PATH_IN_CHINESE})|no module named '?[\w.]+"
    r"|connection refused|address already in use|no space left|read-only file system|could not resolve|timed out"
)

_AT_A_PLACE = r"^(?:\S+ )?\S+\.\w{1,4}:\d+[:\d]*: (?!\w*Warning|in )"
# Lines that name a cause, unlike a summary such as "1 failed". The most telling kind comes first.
_CAUSES = [
    re.compile(r"(?:Error|Exception): \S|\berror(?:\[\w+\])?: \S|^E {3}\S"),
    re.compile(_AT_A_PLACE + r".*\b(?i:should|expected|want|got|not|failed)\b"),
    re.compile(_AT_A_PLACE),
]
# It says that something failed, in the same words whatever the cause.
_TRAILER = re.compile(r"(?i)\berror: .*(?:exit (?:status|code)|\bfailed\.?$|previous errors?)")
_TRACE = re.compile(r"  |[\t│]|> File|During handling|The above exception|goroutine |In file included from|\S+: note: ")


def is_error_line(line: str) -> bool:
    return bool(ERROR_LINE.search(line)) and not is_aside(line)


def is_aside(line: str) -> bool:
    """Return whether it is a warning or a notice, such as a banner which says that an update check failed."""
    return bool(_ASIDE.match(line))


def is_part_of_a_trace(line: str) -> bool:
    """Return whether the line could be a detail of the error before it, as a frame of a stack is."""
    return bool(_TRACE.match(line))


def sounds_odd(line: str) -> bool:
    return bool(_ODD.search(line))


def hints_at_trouble(text: str) -> bool:
    return bool(_HINT.search(text.lower()))


def has_non_finite_number(text: str) -> bool:
    return bool(_NON_FINITE_NUMBER.search(text))


def names_a_cause(line: str) -> bool:
    if _TRAILER.search(line):
        return False
    return any(cause.search(line) for cause in _CAUSES)


def most_telling_cause(lines: list[str]) -> str | None:
    """Return the last line of the most telling kind that names a cause."""
    for cause in _CAUSES:
        for line in reversed(lines):
            if cause.search(line):
                return line
    return None
