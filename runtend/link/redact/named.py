"""Values that their name gives away: in env files, JSON, YAML, XML, flags, queries, source code and sentences."""

from collections.abc import Iterator
from dataclasses import dataclass

from runtend.link.redact import extent, names
from runtend.link.redact.extent import QUOTE
from runtend.link.redact.looks import is_chosen, is_code, is_generated, is_placeholder
from runtend.link.redact.names import Secrecy, secrecy
from runtend.link.redact.rule import MASK, Rule, Span, compiled

_NAME = r"(?:\\(?:[nrt]|u0026))?+(?P<name>[A-Za-z0-9_.-]++|密码|密钥|口令|令牌)"
_LONGEST_NAME = 120

# What stands between a name and its value. The first that fits counts.
_JOINT = rf"""(?x)
    (?P<field>                                               # "name": "A_TOKEN", "value": …
        (?:{QUOTE})?,?\s{{0,40}}(?:{QUOTE}|--)?(?:Parameter)?[Vv]alue(?:{QUOTE})?(?:\s?[:=]\s?|(?<=--value)\s))
  | (?P<element>                                             # <password>…
        (?:</\w{{1,9}}>\s{{0,40}}<(?:string|value)|["']|\s[\w:]{{1,20}}=\\?"[^"]{{0,200}}")?>(?![>=])(?:<!\[CDATA\[)?)
  | (?P<comparison>(?:{QUOTE})?\]?\s?[=!]==?\s?(?={QUOTE}))
  | (?P<equals>                                              # A_TOKEN=…, env["token"] = …, token: str = …
        (?:{QUOTE})?\]?(?::\s?[A-Za-z][\w\[\]]{{1,20}}\s(?==))?\s{{0,40}}(?:=>|<-\s|%3[Dd]|[:?]?=(?!=\s))\s{{0,40}})
  | (?P<colon>                                               # "token": …, **Token:** …
        (?:{QUOTE}|\*\*|&quot;|\sis|\s\d)?\s{{0,40}}(?::(?!:)|：)(?:\*\*\s)?\s{{0,40}}(?:&quot;)?)
  | (?P<comma>{QUOTE}[,\s]\s{{0,40}}(?=[bu]?{QUOTE}))      # '--token', '…'
  | (?P<call>\((?={QUOTE}))                                  # setToken("…")
  | (?P<space>\s{{1,60}}(?:(?:is|was|to|set\sto|[|│]|->)\s{{1,60}})?|(?<=[码钥令牌])[是为]\s?)
"""
# What may come before a name that begins a line of a file, as a log, a diff, `grep` or `cat -n` shows it.
_MARGIN = r"""(?x)(?:
    [\s>+#*|│→$-] | \d[\d:.,TZ/-]*+ | \[[^\]]{0,60}\] | [\w.-]++\s*+\| | [\w~/-]*+\.[\w./-]++[:-]
  | (?:export|ENV|ARG|set|declare|env|DEBUG|INFO|WARN|WARNING|ERROR|E):?\s
)*+\[?"""
# `PGPASSWORD=x psql -l` is a command, though it starts as a line of an env file does.
_COMMAND = r"""(?x)
    .*?\s(?:--?[A-Za-z]|\.{0,2}/\w|&&\s|\|\|?\s|\d?>) | \S*;\s
  | \S*\s+(?:[\w.-]+/|(?:npm|npx|pnpm|yarn|bun|deno|node|python[\d.]*|pytest|uv|poetry|make|go|cargo|bundle|rails|rake
      |php|java|mvn|gradle|dotnet|docker|kubectl|helm|terraform|git|gh|aws|psql|pg_\w+|mysql\w*|curl|bash|sh|sudo
      |flask|uvicorn|gunicorn|celery|mix|ruby|env|exec|runtend)(?:\s|$))
"""
# How a complaint about a secret starts: `password: must be longer`.
_COMPLAINT = r"""(?ix)\(?(?:
    not|no|is|must|should|can|cannot|can't|could|does|has|was|an?|the|this|your|too|field|value|input|expected
  | sorry|su|failed|error|unable|unbound|command|permission|parameter|variable|exit|required|missing|invalid
)[\s:,]"""
_HELP_WORDS = ("TEXT", "string", "flag", "option", "argument", "requires", "or", "and", "for", "via", "must", "not")


@dataclass(frozen=True)
class _Named:
    """A name that may be a secret's, in its line."""

    line: str
    name: str
    start: int
    joint: str
    value_start: int

    @property
    def before(self) -> str:
        return self.line[max(self.start - 200, 0) : self.start]

    @property
    def is_flag(self) -> bool:
        return self.name.startswith("-")

    @property
    def is_one_word(self) -> bool:
        return self.name.isalpha() and self.name[1:].islower()

    @property
    def is_tight(self) -> bool:
        """As in `name=value`, with no space on either side."""
        return self.value_start == self.start + len(self.name) + 1

    @property
    def begins_line(self) -> bool:
        return bool(compiled(_MARGIN).fullmatch(self.before))

    @property
    def outer_quote(self) -> str:
        """The quote of a string that begins with the name and holds the value too: `"A_TOKEN=x"`."""
        joint = self.line[self.start : self.value_start]
        for quote in "\"'":
            is_open = self.before.endswith(quote) or self.before.count(quote) % 2 == 1
            if is_open and quote not in joint and compiled(_MARGIN).fullmatch(self.before.rpartition(quote)[2]):
                return quote
        return ""


def _find(line: str) -> Iterator[Span]:
    done = 0
    for found in compiled(_NAME).finditer(line):
        name = found["name"]
        if not 2 <= len(name) <= _LONGEST_NAME or found.start() < done or not secrecy(name):
            continue
        joint = compiled(_JOINT).match(line, found.end())
        if not joint:
            continue
        for span in _secrets(_Named(line, name, found.start("name"), str(joint.lastgroup), joint.end())):
            done = span[1]
            yield span


def _secrets(named: _Named) -> Iterator[Span]:
    line = named.line
    sureness = min(_sureness_of_name(named), _sureness_of_joint(named))
    if not sureness:
        return
    position = named.value_start
    is_list = bool(compiled(rf"\[{QUOTE}").match(line, position))
    if is_list:
        position += 1
    span = extent.quoted(line, position)
    if not span:
        yield from _unquoted(named, sureness)
    elif _closes_a_string(named, span):
        return
    while span and _is_secret(line[span[0] : min(span[1], span[0] + 300)], sureness):
        yield span
        comma = compiled(rf"{QUOTE},\s?").match(line, span[1])
        span = extent.quoted(line, comma.end()) if comma and is_list else None


def _closes_a_string(named: _Named, span: Span) -> bool:
    """The quote in `input("Password: ")` opens nothing."""
    quote = named.line[span[0] - 1]
    own_quotes = named.line[named.start : named.value_start].count(quote)
    is_open = (named.before.count(quote) + own_quotes) % 2 == 1
    return is_open and bool(compiled(r"[),;\]}]+(?:\s|$)|\s?[,+]\s|\s|$").match(named.line, span[0]))


def _sureness_of_name(named: _Named) -> Secrecy:
    if named.name.lower() == "key" and named.before.endswith(" "):  # `API key: …`
        qualifier = named.before[:-1].rpartition(" ")[2]
        spelt_out = secrecy(f"{qualifier} key".lower())
        return spelt_out if named.joint in ("colon", "equals") else min(spelt_out, Secrecy.LIKELY)
    return secrecy(named.name)


def _sureness_of_joint(named: _Named) -> Secrecy:
    """The most that a name can say when it is joined to its value in this way."""
    before = named.before
    if named.joint == "element":
        is_tag = compiled(r"""<(?:\w+:)?$|<(?:key|name)>$|<\w+ (?:name|key)=["']$""").search(before[-40:])
        return Secrecy.CERTAIN if is_tag and "your" not in named.name.lower() else Secrecy.NONE
    if named.joint == "space":
        return _sureness_of_space(named)
    if named.joint == "comma":  # A flag and its value, or a setter's two arguments. Or just a list of names.
        is_setter = compiled(r"(?i)(?:set\w{0,12}|define|put|env|environ\.get)\(.$").search(before[-24:])
        if named.is_flag or is_setter:
            return Secrecy.CERTAIN
        return Secrecy.LIKELY if secrecy(named.name) is Secrecy.CERTAIN else Secrecy.POSSIBLE
    if named.joint == "call":
        is_setter = compiled(r"(?:^|\.)(?:set|with)[A-Z_]").search(named.name)
        return Secrecy.CERTAIN if is_setter else Secrecy.POSSIBLE
    if named.joint == "colon" and named.name == "PASS":  # A test's verdict.
        return Secrecy.NONE
    if named.name.lower() == "pass" and not named.is_tight and not before.endswith(("'", '"')):
        is_field = compiled(r"""(?:^|[{,])\s*$""").search(before[-40:]) and named.joint == "colon"
        return Secrecy.CERTAIN if is_field else Secrecy.LIKELY
    if named.joint == "colon" and compiled(r"\w[/:]$|:/$|::$").search(before[-2:]):  # The end of a path or an ARN.
        return Secrecy.POSSIBLE
    return Secrecy.CERTAIN


def _sureness_of_space(named: _Named) -> Secrecy:
    if named.is_flag or compiled(r"(?:ENV|setenv|setx|(?:config|configure|secrets) set|set -g?x) $").search(
        named.before
    ):
        return Secrecy.CERTAIN
    if secrecy(named.name) is not Secrecy.CERTAIN or named.name.lower() == "pass":
        return Secrecy.NONE
    if named.name.lower() in ("token", "secret", "credential", "credentials"):  # Most often words of a sentence.
        return Secrecy.POSSIBLE
    if compiled(r"requirepass|masterauth|rootpw|bindpw|.*[-_]auth[tT]oken").fullmatch(named.name):
        return Secrecy.CERTAIN
    is_quoted = named.line.startswith(("'", '"'), named.value_start)
    is_column = named.line[named.value_start - 1] == "\t"
    if not named.is_one_word and (is_quoted or is_column) and named.begins_line:  # Gradle, or a table.
        return Secrecy.CERTAIN
    return Secrecy.LIKELY


def _is_secret(value: str, sureness: Secrecy) -> bool:
    if sureness is Secrecy.CERTAIN:
        return not is_placeholder(value)
    if sureness is Secrecy.LIKELY:
        return is_chosen(value)
    return is_generated(value)


def _unquoted(named: _Named, sureness: Secrecy) -> Iterator[Span]:
    word = extent.first_word(named.line, named.value_start)
    if named.joint == "equals" and _is_in_query(named):
        word = word.partition("&")[0]
    if word.startswith(MASK) and sureness is Secrecy.CERTAIN:  # An earlier pass may have seen only its first word.
        yield _extent(named, sureness)
        return
    if _is_something_else(named, word):
        return
    if not _is_secret(word, sureness) or not _is_secret(word.rstrip(",;.:)]}`"), sureness):
        return
    yield _extent(named, sureness)


def _is_something_else(named: _Named, word: str) -> bool:
    rest = named.line[named.value_start : named.value_start + 300]
    if compiled(r"<[^>]{1,60}>(?!\w)|\\?\$?\{\{|\$\(|\$\{\w+:?\?").match(rest):
        return not rest.startswith("<![CDATA[")
    if named.name.upper() == "PWD" and compiled(r"/|[A-Za-z]:[\\/]").match(word):
        return True
    if named.name in ("pass", "token") and compiled(r"\d{1,6}[,;)]?").fullmatch(word):  # A count, or a model's token.
        return True
    if named.joint == "space" and named.is_flag:
        return word.startswith(("-", "<", ">", "|")) or _is_help(named, word)
    if named.joint == "equals" and named.is_tight:
        return not named.name.isupper() and not _is_in_query(named) and _is_source(named, word)
    if named.joint == "element":
        return False
    if named.joint != "colon":
        return _is_source(named, word)
    return _is_source(named, word) or _is_sentence(named, word, rest)


def _is_help(named: _Named, word: str) -> bool:
    """`--password PASSWORD` in a usage line, or `--token is required`."""
    if word.strip("[],").replace("_", "-") == named.name.lstrip("-").upper():
        return True
    return word.rstrip(".,") in _HELP_WORDS


def _is_source(named: _Named, word: str) -> bool:
    if is_code(word):
        return True
    # A variable that is passed on: `connect(password=db_password)`, `self.token = token`.
    passed = compiled(r"([A-Za-z_.]+)([,;)}]*)").fullmatch(word)
    if not passed or not secrecy(passed[1]):
        return False
    return bool(passed[2]) or named.name.startswith(("self.", "this.")) or named.before.endswith('["')


def _is_sentence(named: _Named, word: str, rest: str) -> bool:
    """Errors are chained with colons: `cannot get token: connection refused`."""
    if compiled(_COMPLAINT).match(rest):
        return True
    is_password = compiled(r"(?i)passw|passphrase|pwd|密码|口令").search(named.name)
    if named.begins_line and (is_password or named.name.lower() not in ("token", "pass", "credentials")):
        return False
    if not named.is_one_word and not named.before.endswith(" "):
        return False
    if is_chosen(word.rstrip(":,.")):
        return False
    if rest[len(word) : len(word) + 1] == " " and not word.endswith(","):
        return bool(compiled(r"\s[A-Za-z\"'/]+(?![\w=])").match(rest, len(word))) or word.endswith(":")
    return named.is_one_word and not is_password and len(word) < 16 and not named.begins_line


def _is_in_query(named: _Named) -> bool:
    return named.before.endswith(("?", "&", "&amp;", "\\u0026"))


def _is_in_connection_string(named: _Named) -> bool:
    if "_" in named.name:  # `A=1; DB_PASSWORD=x ./run` is a shell's.
        return False
    return bool(compiled(r"[=:][^;]{0,100}+; ?(?:[A-Z][a-z]+ )?$").search(named.before[-120:]))


def _extent(named: _Named, sureness: Secrecy) -> Span:
    line = named.line
    start = named.value_start
    before = named.before
    if named.joint == "element":
        return extent.in_element(line, start)
    if named.joint == "equals" and _is_in_query(named):
        return extent.in_query(line, start)
    if named.joint == "equals" and _is_in_connection_string(named):
        return extent.in_connection_string(line, start)
    if sureness is not Secrecy.CERTAIN or named.joint not in ("equals", "colon", "field"):
        return extent.word(line, start)
    if named.is_flag and not before.endswith(("'", '"')):
        return extent.word(line, start)
    if _is_set_for_a_command(named):
        return extent.word(line, start)
    if quote := named.outer_quote:
        return extent.in_string(line, start, quote)
    if named.begins_line or named.joint == "field" or (named.name.isupper() and not named.is_tight):
        return extent.rest_of_line(line, start)
    return extent.word(line, start)


def _is_set_for_a_command(named: _Named) -> bool:
    if named.joint != "equals" or not named.is_tight:
        return False
    return bool(compiled(_COMMAND).match(named.line[named.value_start : named.value_start + 300]))


RULES = [Rule("the value of a secret name", names.HINT, _find)]
