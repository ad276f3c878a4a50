"""How sure a mention makes it that a secret follows. `--token x` says more than `the token x`."""

from runtend.text.secrets.mention import Joint, Mention
from runtend.text.secrets.names import Secrecy, secrecy
from runtend.text.secrets.rule import compiled

_OPEN_TAG = r"""<(?:\w+:)?$|<(?:key|name)>$|<\w+ (?:name|key)=["']$"""
_SETTER = r"(?:^|\.)(?:set|with)[A-Z_]"
_OPENS_A_FIELD = r"(?:^|[{,])\s*$"
_END_OF_A_PATH = r"\w[/:]$|:/$|::$"  # Or of an ARN.
_LOG_LEVEL = r"\b(?:TRACE|DEBUG|INFO|WARN|WARNING|ERROR|FATAL|CRITICAL)\b"
_SETTING_COMMAND = r"(?:ENV|setenv|setx|(?:config|configure|secrets) set|set -g?x) $"
_DIRECTIVE = r"requirepass|masterauth|rootpw|bindpw|.*[-_]auth[tT]oken"


def sureness_of(mention: Mention) -> Secrecy:
    return min(_of_name(mention), _of_joint(mention))


def _of_name(mention: Mention) -> Secrecy:
    if mention.name.lower() == "key" and mention.before.endswith(" "):  # `API key: …`
        qualifier = mention.before[:-1].rpartition(" ")[2]
        spelt_out = secrecy(f"{qualifier} key".lower())
        if mention.joint in (Joint.COLON, Joint.EQUALS):
            return spelt_out
        return min(spelt_out, Secrecy.LIKELY)
    return secrecy(mention.name)


def _of_joint(mention: Mention) -> Secrecy:
    """Return the most that a name can say when it is joined to its value in this way."""
    match mention.joint:
        case Joint.ELEMENT:
            return _of_element(mention)
        case Joint.SPACE:
            return _of_space(mention)
        case Joint.COMMA:
            return _of_comma(mention)
        case Joint.CALL:
            return _of_call(mention)
        case Joint.COLON if mention.name == "PASS":  # A test's verdict.
            return Secrecy.NONE
        case _ if _is_the_word_pass(mention):
            return _of_the_word_pass(mention)
        case Joint.COLON:
            return _of_colon(mention)
    return Secrecy.CERTAIN


def _of_element(mention: Mention) -> Secrecy:
    is_tag = compiled(_OPEN_TAG).search(mention.before[-40:])
    if is_tag and "your" not in mention.name.lower():
        return Secrecy.CERTAIN
    return Secrecy.NONE


def _of_comma(mention: Mention) -> Secrecy:
    """Tell a flag and its value, or a setter's two arguments, from a mere list of names."""
    if mention.is_flag or mention.is_set_by_a_call:
        return Secrecy.CERTAIN
    if secrecy(mention.name) is Secrecy.CERTAIN:
        return Secrecy.LIKELY
    return Secrecy.POSSIBLE


def _of_call(mention: Mention) -> Secrecy:
    if compiled(_SETTER).search(mention.name):
        return Secrecy.CERTAIN
    return Secrecy.POSSIBLE


def _is_the_word_pass(mention: Mention) -> bool:
    return mention.name.lower() == "pass" and not mention.is_tight and not mention.before.endswith(("'", '"'))


def _of_the_word_pass(mention: Mention) -> Secrecy:
    if mention.joint is Joint.COLON and compiled(_OPENS_A_FIELD).search(mention.before[-40:]):
        return Secrecy.CERTAIN
    return Secrecy.LIKELY


def _of_colon(mention: Mention) -> Secrecy:
    if compiled(_END_OF_A_PATH).search(mention.before[-2:]):
        return Secrecy.POSSIBLE
    is_logger = "." in mention.name and compiled(_LOG_LEVEL).search(mention.before)
    if is_logger:
        return Secrecy.LIKELY
    return Secrecy.CERTAIN


def _of_space(mention: Mention) -> Secrecy:
    is_being_set = compiled(_SETTING_COMMAND).search(mention.before)
    if mention.is_flag or is_being_set:
        return Secrecy.CERTAIN
    if secrecy(mention.name) is not Secrecy.CERTAIN or mention.name.lower() == "pass":
        return Secrecy.NONE
    if compiled(r"HTTP/\d").match(mention.rest):  # The name ends a request's path.
        return Secrecy.NONE
    if mention.name.lower() in ("token", "secret", "credential", "credentials"):  # Most often words of a sentence.
        return Secrecy.POSSIBLE
    if compiled(_DIRECTIVE).fullmatch(mention.name):
        return Secrecy.CERTAIN
    is_quoted = mention.line.startswith(("'", '"'), mention.value_start)
    is_column = mention.line[mention.value_start - 1] == "\t"
    if not mention.is_one_word and (is_quoted or is_column) and mention.begins_line:  # Gradle, or a table.
        return Secrecy.CERTAIN
    return Secrecy.LIKELY
