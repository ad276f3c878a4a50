"""What follows a secret's name without being the secret: source code, a usage line, or an error about it."""

from runtend.link.redact.looks import is_chosen, is_code
from runtend.link.redact.mention import Mention
from runtend.link.redact.names import secrecy
from runtend.link.redact.rule import Span, compiled

# How a complaint about a secret starts: `password: must be longer`.
_COMPLAINT = r"""(?ix)\(?(?:
    not|no|is|must|should|can|cannot|can't|could|does|has|was|too|field|expected|line|authentication
  | sorry|su|failed|error|unable|unbound|command|permission|parameter|variable|exit|required|missing|invalid
)[\s:,]"""
_HELP_WORDS = ("TEXT", "string", "flag", "option", "argument", "requires", "or", "and", "for", "via", "must", "not")


def closes_a_string(mention: Mention, span: Span) -> bool:
    """The quote in `input("Password: ")` opens nothing."""
    quote = mention.line[span[0] - 1]
    own_quotes = mention.line[mention.start : mention.value_start].count(quote)
    is_open = (mention.before.count(quote) + own_quotes) % 2 == 1
    return is_open and bool(compiled(r"[),;\]}]+(?:\s|$)|\s?[,.+]\s|\s|$").match(mention.line, span[0]))


def is_innocent(mention: Mention, word: str) -> bool:
    """`word` is the first of an unquoted value."""
    if compiled(r"<[^>]{1,60}>(?!\w)|\\?\$?\{\{|\$\(|\$\{\w+:?\?").match(mention.rest):
        return not mention.rest.startswith("<![CDATA[")
    if mention.name.upper() == "PWD" and compiled(r"/|[A-Za-z]:[\\/]").match(word):
        return True
    if mention.name in ("pass", "token") and compiled(r"\d{1,6}[,;)]?").fullmatch(word):  # A count, or a model's token.
        return True
    if mention.joint == "space" and mention.is_flag:
        return word.startswith(("-", "<", ">", "|")) or _is_help(mention, word)
    if mention.joint == "equals" and mention.is_tight:
        return not mention.name.isupper() and not mention.is_in_query and _is_source(mention, word)
    if mention.joint == "element":
        return False
    if mention.joint != "colon":
        return _is_source(mention, word)
    return _is_source(mention, word) or _is_sentence(mention, word)


def _is_help(mention: Mention, word: str) -> bool:
    """`--password PASSWORD` in a usage line, or `--token is required`."""
    if word.strip("[],").replace("_", "-") == mention.name.lstrip("-").upper():
        return True
    return word.rstrip(".,") in _HELP_WORDS


def _is_source(mention: Mention, word: str) -> bool:
    if is_code(word):
        return True
    # A variable that is passed on: `connect(password=db_password)`, `self.token = token`.
    passed = compiled(r"([A-Za-z_.]+)([,;)}]*)").fullmatch(word)
    if not passed or not secrecy(passed[1]):
        return False
    return bool(passed[2]) or mention.name.startswith(("self.", "this.")) or mention.before.endswith('["')


def _is_sentence(mention: Mention, word: str) -> bool:
    """Errors are chained with colons: `cannot get token: connection refused`."""
    rest = mention.rest
    if compiled(_COMPLAINT).match(rest):
        return True
    is_password = compiled(r"(?i)passw|passphrase|pwd|密码|口令").search(mention.name)
    if mention.begins_line and (is_password or mention.name.lower() not in ("token", "pass", "credentials")):
        return False
    if not mention.is_one_word and not mention.before.endswith(" "):
        return False
    if is_chosen(word.rstrip(":,.")):
        return False
    if rest[len(word) : len(word) + 1] == " " and not word.endswith(","):
        return bool(compiled(r"\s[A-Za-z\"'/]+(?![\w=])").match(rest, len(word))) or word.endswith(":")
    return mention.is_one_word and not is_password and len(word) < 16 and not mention.begins_line
