"""What a tool's output says: what went wrong, and what is left once times and ids are set aside."""

from dataclasses import dataclass
from typing import NamedTuple

import re2

from runtend.compat import possessive_re as re

_TIMES_AND_IDS = (
    r"0x[\da-f]{4,}+|[\da-f-]{12,}+|(?=[a-f]{0,10}\d)(?!\d++\b)[\da-f]{7,11}+\b|tmp\w{6,}+|pid[ =]\d++"
    r"|\d{4}-\d\d-\d\d[T ][\d:.]++Z?|\d\d?:\d\d[\d:.,]*+|\d[\d.]*+ ?(?:[mµn]?s|secs?|seconds?)\b"
)
_VOLATILE = re.compile(rf"(?=[\da-fpt-])(?<![A-Za-z0-9])(?:{_TIMES_AND_IDS})")
# In a success these may be the news, such as a step count or the next item of a batch. In a failure they are not.
_VOLATILE_IN_FAILURE = re.compile(
    rf"(?<![A-Za-z0-9])(?:{_TIMES_AND_IDS}|\d{{4,}}+(?:-\d\d)*+|\d++[mh]\b|(?<=-)(?=[a-z]*\d)[a-z\d]{{5,10}}+\b)"
)
_PROMPT = re.compile(r"(?:\(\S+\) )?[\w.-]+@[\w.-]+:\S*[#$](?: |$)")
# What hosts wrap around a command's own output.
_WRAPPING = re.compile(
    r"\[(?:stderr|stdout|exit code.*|(?:The c|C)ommand (?:finished|completed).*|Current working dir.*|Python int.*)\]$"
    r"|Exit code|(?:Process|Command) exited with code|Wall time|Chunk ID|Output:$|ERROR:$"
    r"|\(no (?:output|content)\)$|</?\w+>$|> \S"
)
_ERROR = re.compile(
    r"(?:Error|Exception|Warning)\b(?::|$)|\b(?:ERROR|FAILED|FAIL|FATAL)\b|(?i:\b(?:error|fatal|panic)(?:\[\w+\])?:)|ERR!"
    r"|(?i:\b(?:not found|no such|denied|refused|timed out|cannot|can't|could not|couldn't|unable to|failed to|invalid"
    r"|unrecognized|unknown (?:option|command|argument)|no module named|segmentation fault|usage:|[1-9]\d* failed))"
    r"|^(?:Error|not ok)\b|\b[1-9]\d* failing|^# fail [1-9]|\bfailed:"
    r"|错误|失败|找不到|未找到|没有那个|权限不够|无法"
)
_ANY_ERROR = re2.compile(f"(?m){_ERROR.pattern}".encode())  # One quick pass spares most outputs the slow one.
_ASIDE = re.compile(r"(?i)\W*(?:npm )?(?:warn(?:ing)?|notice)\b")  # A banner may say that an update check failed.
# It says that something failed, in the same words whatever the cause.
_TRAILER = re.compile(r"(?i)\berror: .*(?:exit (?:status|code)|\bfailed\.?$|previous errors?)")
_SYSTEM_ERROR = re.compile(
    r"(?i)(?P<of_name>no such file|permission denied|command not found|没有那个文件|权限不够)|no module named '?[\w.]+"
    r"|connection refused|address already in use|no space left|read-only file system|could not resolve|timed out"
)
# Lines that name a cause, unlike a summary such as "1 failed". The most telling kind comes first.
_AT_A_PLACE = r"^(?:\S+ )?\S+\.\w{1,4}:\d+[:\d]*: (?!\w*Warning|in )"
_CAUSES = [
    re.compile(r"(?:Error|Exception): \S|\berror(?:\[\w+\])?: \S|^E {3}\S"),
    re.compile(_AT_A_PLACE + r".*\b(?i:should|expected|want|got|not|failed)\b"),
    re.compile(_AT_A_PLACE),
]
_QUOTED_NAME = re.compile(r"""['"‘`]([^'"’`\s]++)['"’`]""")
_LEADING_NAME = re.compile(r"(?<!\S)([^\s:]++): ")
_PROGRAM = re.compile(r"^(?:(?:line \d+|[\w./-]+): )+")
_PLACE = re.compile(r"(?=[.l])(?:(\.[a-z]{1,4}):\d+(?::\d+)?|\bline \d+)")  # The lookahead is for speed.
_SUCCESS = re.compile(
    r"(?i)\b(?:ok|pass(?:ed|es|ing)?|success\w*|succeeded|done|finished|complete\w*|compiled|built|clean|up.to.date"
    r"|no (?:errors|issues|fixes|problems)|0 (?:errors|issues|problems))\b|[✓✔✅]|通过|成功"
)
_PARTLY = re.compile(r"\b(\d+)(?: of |/)(?!\1\b)\d+ (?:\w+ )?pass")
_OVER = re2.compile(rb"(?i)status\W{1,3}(?:completed|failed|killed)|no such process|unknown (?:job|process)")

_FAILED_TESTS = re.compile(
    r"(?m)(?=[\dF#-])(?:\b[1-9]\d* (?:failed|failing|failures?\b|tests? failed|fail$)|^(?:--- )?FAIL(?:ED)?\b"
    r"|^# fail [1-9]|\b(?:Failures|Failed|FAIL): +[1-9]|\bFailures: 0, Errors: [1-9]|\b[1-9]\d* errors? in \d[\d.]*s\b)"
)
_PASSED_TESTS = re.compile(r"(?m)\b[1-9]\d* (?:tests? )?pass(?:ed|ing)?\b|^(?:ok|OK|PASS)\b|\b0 failures")
# The last line of a screen on which something other than the shell reads the keys.
_READS_KEYS = re.compile(
    r"(?:[:~>]|(?:d?quote|heredoc)>|>>>|\.\.\.|\((?:i?[Pp]db|gdb|lldb)\)|In \[\d+\]:)$"
    r"|(?:(?:mysql|sqlite|ipdb|irb\S*|\S+:\d{4,5}| *-)>|\w+[=-][#>])$"
    r"|.*(?:\(END\)|--More--|-- INSERT --|\^X Exit|\blines \d+-\d+\S*$|(?i:press \w+ (?:to|for)\b|\(press return\)"
    r"|pass(?:word|phrase)\b[^:]*:$|[\[(]y(?:es)?/no?\b\S*[\])]\W*$))"
)
# A shell within the terminal, local or remote, takes commands as well as the terminal's own.
_TAKES_COMMANDS = re.compile(r"[$#%❯»λ>]$|^➜")
_STILL_RUNNING = re.compile(r"(?i)(?:\[|.*\bprevious command\b).*\b(?:still running|no new output|not executed)")

_NOT_APPLIED = re.compile(r"(?i).{0,80}\b(?:did not|was not|could not|failed to|no changes?) ")
_GAP = re.compile(r"…|\[\.\.\. ")
_CUT = re.compile(r"(?im)^(?:[\[<(…]|\.\.\.).{0,60}\b(?:truncated|clipped|omitted|cut)\b")
_NO_MATCH = re.compile(r"(?i)no (?:match(?:es)?|files|results)(?: were)? found")
_NO_TEXT = re.compile(r"(?i)\s*(?:\[(?:image|screenshot)[^\]\n]*\]\s*)?")
_EXIT_1 = re.compile(r"(?i)\bexit(?:ed with)? code:? 1\b")
_DETAIL = re.compile(r"""\d+|(?<!\w)'[^'\n]*'|"[^"\n]*(?:"|$)""")

LAST_LINES = 4


@dataclass(frozen=True, slots=True)
class Result:
    substance: str  # All of it, without times and ids.
    error: str  # The line that best says what went wrong, or else the last one.
    obstacle: str  # The same wherever that error comes from. Empty if no line names a cause.
    opening: str  # Its first line, unless that is an error.
    ends_badly: bool
    error_is_last: bool
    ends_well: bool
    is_report: bool  # It goes on at length and ends with no error, as a linter's findings do.
    is_system_error: bool  # And nothing else.
    says_over: bool
    has_gap: bool  # Its middle was cut. On a screen, the cut may lie in what earlier commands wrote.


class Screen(NamedTuple):
    """What the end of an output says of the terminal."""

    last_line: str
    at_prompt: bool
    reads_keys: bool
    still_running: bool


def loosely(obstacle: str) -> str:
    return _DETAIL.sub("", obstacle)


def steady(text: str, *, failed: bool = True) -> str:
    return (_VOLATILE_IN_FAILURE if failed else _VOLATILE).sub("#", text)


def _placeless(text: str) -> str:
    if ":" in text or "line " in text:
        return _PLACE.sub(r"\1", text)
    return text


def read_result(output: str, *, failed: bool, from_tool: bool) -> Result:
    """A tool's own complaint leads with what is wrong. A program's ends with it."""
    lines = _own_lines(output)
    last = "\n".join(lines[-LAST_LINES:])
    whole = "\n".join(lines)
    if _ANY_ERROR.search(whole.encode(errors="replace")):
        errors = list(filter(_ERROR.search, lines))
    else:
        errors = []
    errors = [line for line in errors if not _ASIDE.match(line)]
    if from_tool and lines:
        error = lines[0]
    elif errors:
        error = errors[-1]
    elif lines:
        error = lines[-1]
    else:
        error = ""
    ends_badly = bool(errors) and errors[-1] in lines[-LAST_LINES:]
    if from_tool and "timed out" in output:
        obstacle = "timed out"
    else:  # If the program went on after its errors, they may be noise that every run has.
        if from_tool or ends_badly:
            obstacle = _obstacle(error, errors, from_tool)
        else:
            obstacle = ""
    return Result(
        substance=_placeless(steady(whole, failed=failed or ends_badly)),
        error=_cause(lines, error) if (failed or ends_badly) and not from_tool else error,
        obstacle=obstacle,
        opening=steady(lines[0]) if lines and lines[0] not in errors else "",
        ends_badly=ends_badly,
        error_is_last=ends_badly and errors[-1] == lines[-1],
        ends_well=not ends_badly and bool(_SUCCESS.search(last)) and not _PARTLY.search(last),
        is_report=not from_tool and not ends_badly and len(lines) > LAST_LINES,
        is_system_error=0 < len(lines) <= 2 and bool(_SYSTEM_ERROR.search(error)),
        has_gap=bool(_GAP.search(whole)),
        says_over=bool(_OVER.search(output.encode(errors="replace"))),
    )


def read_screen(output: str) -> Screen:
    lines = [line.strip() for line in output.rstrip().splitlines()[-LAST_LINES:]]
    last = next(
        (line for line in reversed(lines) if line and not (_STILL_RUNNING.match(line) or _WRAPPING.match(line))), ""
    )
    reads_keys = bool(_READS_KEYS.match(last[-200:]))
    at_prompt = not reads_keys and bool(_TAKES_COMMANDS.search(last[-200:]))
    return Screen(last, at_prompt, reads_keys, any(map(_STILL_RUNNING.match, lines)))


def turns_down(output: str) -> bool:
    """Some editing tools say only in words that nothing was changed. After the first line, they may quote the file."""
    return bool(_NOT_APPLIED.match(output))


def says_no(output: str, exit_code: int | None) -> bool:
    """Whether a search or a comparison ended as it does with no match, or a difference. `xargs` makes that 123."""
    if exit_code is not None:
        return exit_code in (1, 123)
    return not output.strip() or bool(_EXIT_1.search(output))


def finds_nothing(output: str) -> bool:
    return bool(_NO_MATCH.match(output))


def has_text(output: str) -> bool:
    return not _NO_TEXT.fullmatch(output)


def was_cut(output: str) -> bool:
    return bool(_CUT.search(output))


def tests_passed(output: str) -> bool | None:
    """None if the output has no test runner's summary."""
    if _FAILED_TESTS.search(output):
        return False
    if _PASSED_TESTS.search(output):
        return True
    return None


def _cause(lines: list[str], last_error: str) -> str:
    if _SYSTEM_ERROR.search(last_error):
        return last_error
    return next((line for cause in _CAUSES for line in reversed(lines) if cause.search(line)), last_error)


def _own_lines(output: str) -> list[str]:
    """A terminal's screen also shows earlier commands. Only what follows the last one is this call's."""
    lines: list[str] = []
    for line in filter(None, map(str.strip, output.splitlines())):
        if "@" in line and (prompt := _PROMPT.match(line)):
            if line[prompt.end() :]:
                lines = []
        elif not _WRAPPING.match(line):
            lines.append(line)
    return lines


def _obstacle(error: str, errors: list[str], from_tool: bool) -> str:
    if system := _SYSTEM_ERROR.search(error):
        # `cat: a: No such file` and `ls: cannot access 'a': No such file` are one obstacle. Another file is another.
        if system["of_name"]:
            names = _QUOTED_NAME.findall(error) or _LEADING_NAME.findall(error)
        else:
            names = []
        return steady(" ".join([system[0].lower().replace("'", ""), *(name.rpartition("/")[2] for name in names[-1:])]))
    if from_tool:
        return steady(error.partition("`")[0])  # What follows is the rejected input, quoted back.
    if not any(cause.search(line) for line in errors if not _TRAILER.search(line) for cause in _CAUSES):
        return ""  # A trailer such as "BUILD FAILED" is the same for any number of errors.
    return _placeless(steady("\n".join(_PROGRAM.sub("", line) for line in errors)))
