"""Passwords that a file format or a language marks by their place."""

from collections.abc import Iterator

from runtend.text.secrets import extent
from runtend.text.secrets.extent import QUOTE
from runtend.text.secrets.looks import is_chosen, is_stated
from runtend.text.secrets.rule import Rule, Span, compiled, pattern_rule

_SAID_OF_A_PASSWORD = ("string", "changed", "updated", "reset", "incorrect", "mismatch", "accepted", "rejected")
_PGPASS = r"""(?x)
    (?<![^\s"'])
    (?!\d+:|[\w.-]+\.(?:py|go|[jt]sx?|rb|rs|c|cpp|java|log|txt|md):)    # Not a time, nor a compiler's message.
    [\w*.-]{1,200}+:(?:\d{4,5}|\*):                                     # The host and the port.
    (?:[A-Za-z_][\w-]{0,63}+|\*):(?:[A-Za-z_][\w.@-]{0,63}+|\*):        # The database and the user.
    (?P<secret>[^\s:"']\S*)
"""


def _string_rule(name: str, *, hint: str, after: str) -> Rule:
    """Make a rule that masks the quoted string which follows a pattern."""

    def find(line: str) -> Iterator[Span]:
        done = 0
        for found in compiled(after).finditer(line):
            if found.start() < done:
                continue
            span = extent.quoted(line, found.end())
            if span:
                done = span[1]
                if is_stated(line[span[0] : span[1]]):
                    yield span

    return Rule(name, hint, find)


RULES = [
    pattern_rule(
        ".netrc",
        hint=r"\spassword\s",
        pattern=r"""(?:\bmachine\s+\S{1,200}\s+(?:login\s+\S{1,200}\s+)?|(?:^\s*|\bdefault\s+)login\s+\S{1,200}\s+)password\s+(?P<secret>"[^"]+"|\S+)""",
    ),
    pattern_rule(
        ".netrc with a line for each word",
        hint=r"(?:^|\s|→)password\s",
        pattern=r"""^\s*+(?:\d+[\t→]\s*+)?password\s++(?P<secret>"[^"]+"|[^\s=:]\S*+)(?<!:)$""",
        only_if=lambda text: is_stated(text) and text not in _SAID_OF_A_PASSWORD,
    ),
    pattern_rule(".pgpass", hint=r":(?:\d\d\d\d\d?|\*):[A-Za-z_*]", pattern=_PGPASS),
    pattern_rule(
        "a password that a server makes on its first start",
        hint=r"(?i)password (?:is generated )?for ",
        pattern=r"(?i)password (?:is generated )?for (?:user )?\S{1,100}: (?P<secret>\S+)",
        only_if=is_chosen,
    ),
    pattern_rule(
        "a cookie jar of curl or wget",
        hint=r"\t(?:TRUE|FALSE)\t\d",
        pattern=r"\t(?:TRUE|FALSE)\t\d+\t[^\t]+\t(?P<secret>\S+)",
    ),
    pattern_rule(
        "a cookie as Python's requests prints it", hint="<Cookie ", pattern=r"<Cookie [\w.-]{1,80}=(?P<secret>\S+)"
    ),
    pattern_rule(
        "a cookie as curl keeps it",
        hint="(?:Added|Replaced) cookie ",
        pattern=r"(?:Added|Replaced) cookie [^\s=]{1,80}=(?P<secret>\S+)",
    ),
    pattern_rule(
        "Redis's AUTH",
        hint=r'AUTH"? ',
        pattern=r"""(?:^|> |")AUTH"? (?:\S{1,64} )?"?(?P<secret>[^\s"]+)"?$""",
        only_if=is_chosen,
    ),
    _string_rule(
        "SQL that sets a password",
        hint=r"(?i)identified |password\b",
        after=r"(?i:\bidentified (?:by|with \w{1,40} (?:by|as)) (?:password )?|\bset password for \S{1,200} ?= ?)"
        r"|\bPASSWORD[ (]E?(?=\\?')|(?i:\b(?:with|encrypted|login|(?:user|role) \S{1,64}) password )(?=\\?')",
    ),
    pattern_rule(
        "SQL that sets a password without quotes",
        hint="IDENTIFIED BY",
        pattern=r"""IDENTIFIED BY (?!PASSWORD |RANDOM )(?P<secret>[^\s;'"\\]+)""",
    ),
    _string_rule(
        "a user and a password given as a pair",
        hint=r"(?i)(?:auth|authentication|login|credentials?)\s?=?\s?[(\[]",
        after=rf"""(?:[Aa]uth(?:entication)?|\.login|Credentials?)(?:\s?=\s?[(\[]|\(){QUOTE}[^"'\\]{{0,100}}{QUOTE},\s?""",
    ),
    _string_rule(
        "PowerShell's secure string", hint="ConvertTo-SecureString", after=r"ConvertTo-SecureString\s(?:-String\s)?"
    ),
    pattern_rule(
        "a value that CI is told to hide",
        hint="::add-mask::",
        pattern=r"::add-mask::(?P<secret>[^\"']+)",
        only_if=is_stated,
    ),
]
