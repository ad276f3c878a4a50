"""A name that may be a secret's, and how it stands in its line."""

from collections.abc import Iterator
from dataclasses import dataclass
from enum import Enum

from runtend.text.secrets.extent import QUOTE
from runtend.text.secrets.names import secrecy
from runtend.text.secrets.rule import compiled

_NAME = r"(?:\\(?:[nrt]|u0026))?+(?P<name>[A-Za-z0-9_.-]{2,}+|密码|密钥|口令|令牌)"
_LONGEST_NAME = 120
_ESCAPED_COLOURS = r"(?:\\{1,4}(?:u001b|x1b)\[[\d;]{0,20}m){0,4}+"  # As JSON or a repr writes them.
_HTML_QUOTE = r"&quot;|&\#x27;|&\#39;"

# What stands between a name and its value. The first that fits counts.
_JOINT = rf"""(?x){_ESCAPED_COLOURS}(?:
    (?P<field>                                               # "name": "A_TOKEN", "value": …
        (?:{QUOTE})?,?\s{{0,40}}(?:{QUOTE}|--)?(?:Parameter)?[Vv]alue(?:{QUOTE})?(?:\s?[:=]\s?|(?<=--value)\s))
  | (?P<element>                                             # <password>…
        (?:</\w{{1,9}}>\s{{0,40}}<(?:string|value)|["']|\s[\w:]{{1,20}}=\\?"[^"]{{0,200}}")?>(?![>=])(?:<!\[CDATA\[)?)
  | (?P<operator>                                            # token == "…", env.A_TOKEN || "…"
        (?:{QUOTE})?\]?\s?(?:[=!]==?|\|\||\?\?)\s?(?={QUOTE}))
  | (?P<equals>                                              # A_TOKEN=…, env["token"] = …, token: str = …
        (?:{QUOTE})?(?:\]|%5D)?(?::\s?[A-Za-z][\w\[\]]{{1,20}}\s(?==))?
        \s{{0,40}}(?:=>|<-\s|%3[Dd]|[:?]?=(?!=\s))\s{{0,40}})
  | (?P<colon>                                               # "token": …, **Token:** …, Unseal Key 1: …
        (?:{QUOTE}|\*\*|{_HTML_QUOTE}|\sis|(?<=[Kk]ey)\s\d)?
        \s{{0,40}}(?::(?!:)|：)(?:\*\*\s)?\s{{0,40}}(?:{_HTML_QUOTE})?)
  | (?P<comma>{QUOTE}[,\s]\s{{0,40}}(?=[bu]?{QUOTE}))      # '--token', '…'
  | (?P<call>\((?={QUOTE}))                                  # setToken("…")
  | (?P<space>\s{{1,60}}(?:(?:is|was|to|set\sto|[|│]|->)\s{{1,60}})?|(?<=[码钥令牌])[是为]\s?)
){_ESCAPED_COLOURS}"""
# What may come before a name that begins a line of a file, as a log, a diff, `grep` or `cat -n` shows it.
_BEFORE_A_FIRST_WORD = r"""(?x)(?:
    [\s>+#*|│→$-] | \d[\d:.,TZ/-]*+ | \[[^\]]{0,60}\] | [\w.-]++\s*+\| | [\w~/-]*+\.[\w./-]++[:-]
  | (?:export|ENV|ARG|set|declare|env|DEBUG|INFO|WARN|WARNING|ERROR|E):?\s
)*+\[?"""


class Joint(Enum):
    """The groups of `_JOINT`."""

    FIELD = "field"
    ELEMENT = "element"
    OPERATOR = "operator"
    EQUALS = "equals"
    COLON = "colon"
    COMMA = "comma"
    CALL = "call"
    SPACE = "space"


@dataclass(frozen=True)
class Mention:
    line: str
    name: str
    start: int
    joint: Joint
    value_start: int

    @property
    def before(self) -> str:
        return self.line[max(self.start - 200, 0) : self.start]

    @property
    def rest(self) -> str:
        return self.line[self.value_start : self.value_start + 300]

    @property
    def is_flag(self) -> bool:
        return self.name.startswith("-")

    @property
    def is_variable(self) -> bool:
        return self.name.isupper() and "_" in self.name

    @property
    def is_in_query(self) -> bool:
        return self.joint is Joint.EQUALS and self.before.endswith(("?", "&", "&amp;", "\\u0026"))

    @property
    def is_set_by_a_call(self) -> bool:
        """Return whether the name is a setter's argument, as in `define('A_TOKEN', '…')`."""
        return bool(compiled(r"(?i)(?:set\w{0,12}|define|put|env|environ\.get)\(.$").search(self.before[-24:]))

    @property
    def is_one_word(self) -> bool:
        return self.name.isalpha() and self.name[1:].islower()

    @property
    def is_tight(self) -> bool:
        """Return whether one character joins the name to its value, as in `name=value`."""
        return self.value_start == self.start + len(self.name) + 1

    @property
    def begins_line(self) -> bool:
        return bool(compiled(_BEFORE_A_FIRST_WORD).fullmatch(self.before))

    @property
    def outer_quote(self) -> str:
        """Return the quote of a string that begins with the name and holds the value too, as in `"A_TOKEN=x"`."""
        joint = self.line[self.start : self.value_start]
        for quote in "\"'":
            is_open = self.before.endswith(quote) or self.before.count(quote) % 2 == 1
            if not is_open or quote in joint:
                continue
            _, _, since_the_quote = self.before.rpartition(quote)
            if compiled(_BEFORE_A_FIRST_WORD).fullmatch(since_the_quote):
                return quote
        return ""


def mentions(line: str) -> Iterator[Mention]:
    for found in compiled(_NAME).finditer(line):
        name = found["name"]
        if len(name) > _LONGEST_NAME or not secrecy(name):
            continue
        joint = compiled(_JOINT).match(line, found.end())
        if joint:
            yield Mention(line, name, found.start("name"), Joint(joint.lastgroup), joint.end())
