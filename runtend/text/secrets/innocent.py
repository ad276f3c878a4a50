"""What follows a secret's name without being the secret: source code, a usage line, or an error about it."""

from runtend.text.secrets.looks import is_chosen, is_code
from runtend.text.secrets.mention import Joint, Mention
from runtend.text.secrets.names import secrecy
from runtend.text.secrets.rule import Span, compiled

# How a complaint about a secret starts: `password: must be longer`.
_COMPLAINT = r"""(?ix)\(?(?:
    not|no|is|must|should|can|cannot|can't|could|does|has|was|too|field|expected|line|authentication
  | sorry|su|failed|error|unable|unbound|command|permission|parameter|variable|exit|required|missing|invalid
)[\s:,]"""
# A fault that follows a prompt, or the name of a test, a package or a logger. The rules must still read it.
_FAULT = r"""(?x)
    [\w.$]{0,100}(?:Error|Exception)(?::\s|$)
  | (?:Traceback\s\(|panic:\s|Killed$|EOF$|E[A-Z]{3,12}:\s)
  | [a-z][\w.-]{0,30}:\s(?:error|fatal):                                    # `psql: error:`.
  | [A-Z][A-Za-z]+\s(?:[a-z]+\s){0,4}(?:failed|error|fault|refused|denied|timed\sout|out\sof\smemory)\b
"""
_ATTEMPT = r"(?i)\b(?:failed to|unable to|cannot|can't|could not|error \w+ing) (?:\w+ ){0,3}$"
_MESSAGE = r"[A-Z][a-z]*(?: [\w',-]+){2,}\."  # `This field is required.`
_LIST_ITEM = r"[A-Z][A-Z\d]*(?:_[A-Z\d]+)+|[a-z_]+\d"  # `AUTH0_DOMAIN`, `address1`.
_AFTER_A_STRING = r"[),;\]}]+(?:\s|$)|\s?[,.+]\s|\s|$"
_FILLED_IN_LATER = r"<(?!!\[CDATA)[^>]{1,60}>(?!\w)|\\?\$?\{\{|\$\(|\$\{\w+:?\?"
_FOLDER = r"/|[A-Za-z]:[\\/]"
_COUNT = r"\d{1,5}(?:/\d{1,5})?[,;)]?"
_PASSWORD = r"(?i)passw|passphrase|pwd|密码|口令"
_PLAIN_WORD = r"\s[A-Za-z\"'/]+(?![\w=])"
_HELP_WORDS = ("TEXT", "string", "flag", "option", "argument", "requires", "or", "and", "for", "via", "must", "not")


def is_innocent_string(mention: Mention, span: Span) -> bool:
    text = mention.line[span[0] : span[1]][:200]
    if _closes_a_string(mention, span):
        return True
    if mention.joint is Joint.COMMA and not mention.is_flag and not mention.is_set_by_a_call:
        return bool(compiled(_LIST_ITEM).fullmatch(text))
    if mention.joint is Joint.COLON and text.count(" ") >= 2:  # A form's errors, by field.
        return bool(compiled(_MESSAGE).fullmatch(text) or compiled(_COMPLAINT).match(text))
    return False


def _closes_a_string(mention: Mention, span: Span) -> bool:
    """Return whether what seemed to open a value closes a string, as in `input("Password: ")`."""
    quote = mention.line[span[0] - 1]
    own_quotes = mention.line[mention.start : mention.value_start].count(quote)
    is_open = (mention.before.count(quote) + own_quotes) % 2 == 1
    return is_open and bool(compiled(_AFTER_A_STRING).match(mention.line, span[0]))


def is_innocent(mention: Mention, word: str) -> bool:
    """Return whether an unquoted value, which starts with `word`, is no secret after all."""
    if compiled(_FILLED_IN_LATER).match(mention.rest):
        return True
    if mention.name.upper() == "PWD" and compiled(_FOLDER).match(word):
        return True
    if _may_be_counted(mention.name) and compiled(_COUNT).fullmatch(word):
        return True
    if mention.joint is Joint.SPACE and mention.is_flag:
        return word.startswith(("-", "<", ">", "|")) or _is_help(mention, word)
    if mention.joint is Joint.EQUALS and mention.is_tight:
        return not mention.name.isupper() and not mention.is_in_query and _is_source(mention, word)
    if mention.joint is Joint.ELEMENT:
        return False
    if mention.joint is not Joint.COLON:
        return _is_source(mention, word)
    return _is_source(mention, word) or _is_sentence(mention, word)


def _may_be_counted(name: str) -> bool:
    """Return whether a name may count something: tests that pass, or a model's tokens."""
    return name.lower() == "pass" or name.endswith("token")


def _is_help(mention: Mention, word: str) -> bool:
    """Recognise a usage line's `--password PASSWORD`, and a complaint such as `--token is required`."""
    if word.strip("[],").replace("_", "-") == mention.name.lstrip("-").upper():
        return True
    return word.rstrip(".,") in _HELP_WORDS or bool(compiled(_COMPLAINT).match(mention.rest))


def _is_source(mention: Mention, word: str) -> bool:
    if is_code(word):
        return True
    # A variable that is passed on: `connect(password=db_password)`, `self.token = token`.
    passed = compiled(r"([A-Za-z_.]+)([,;)}]*)").fullmatch(word)
    if not passed or not secrecy(passed[1]):
        return False
    return bool(passed[2]) or mention.name.startswith(("self.", "this.")) or mention.before.endswith('["')


def _is_sentence(mention: Mention, word: str) -> bool:
    """Recognise errors that are chained with colons, as in `cannot get token: connection refused`."""
    rest = mention.rest
    if compiled(_COMPLAINT).match(rest) or compiled(_FAULT).match(rest):
        return True
    if is_chosen(word.rstrip(":,.")):
        return False
    if compiled(_ATTEMPT).search(mention.before[-80:]):
        return True
    if _is_a_setting(mention) or compiled(_PASSWORD).search(mention.name):  # A password may be any plain word.
        return False
    has_more_words = rest[len(word) : len(word) + 1] == " " and not word.endswith(",")
    if has_more_words:
        return word.endswith(":") or bool(compiled(_PLAIN_WORD).match(rest, len(word)))
    return mention.is_one_word and len(word) < 16 and not mention.begins_line  # `unexpected token: identifier`.


def _is_a_setting(mention: Mention) -> bool:
    """Return whether the name stands as in YAML or a printed object, and not as a word of a sentence."""
    if mention.is_tight:
        return True
    if mention.begins_line and mention.name.lower() not in ("token", "pass", "credentials"):
        return True
    return not mention.is_one_word and not mention.before.endswith(" ")
