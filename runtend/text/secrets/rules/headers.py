"""Secrets in HTTP headers, as they are sent and as programs print them. `X-Api-Key` is a secret name like any other."""

from runtend.text.secrets.extent import QUOTE
from runtend.text.secrets.looks import is_chosen, is_code, is_placeholder
from runtend.text.secrets.rule import WORD_START, pattern_rule

# `Name: v`, `"Name": "v"`, `('Name', 'v')`, `Name:[v]`, `NAME=v`.
_TO_VALUE = rf"(?:(?:{QUOTE})?\]?\s?(?:=>|[:=])|{QUOTE},)\s{{0,9}}(?:\[\s?)?(?:b?{QUOTE})?"
_SCHEME = r"(?:basic|bearer|token|bot|api-?key|key|negotiate|ntlm|ssws|splunk|sharedkey|[\w-]{1,30}-(?:key|token))"
_CREDENTIAL = r"""[^\s"'`\\,;\]]"""
# A quote belongs to a header's value only just after `=`.
_FIELDS = r"""(?:=\\?"[^"\s,;]{1,500}"|[^"'`\\])"""
_COOKIE = r"[\w.%\[\]-]{1,80}+(?==[^=>])"  # Its name.
_ALL_BUT_THE_LAST_COOKIE = rf"(?:=[^\s;]{{0,2000}}+;\s?{_COOKIE})*+"  # A value may hold quotes, but no space.


def _is_credential(text: str) -> bool:
    if text.startswith("${") or is_placeholder(text) or is_code(text):
        return False
    return text.lower() not in ("token", "header", "auth")


def _is_bearer_token(text: str) -> bool:
    """Tell a token from the next word of a sentence, as in `Bearer authentication`."""
    is_word = text.rstrip(".").replace("-", "").isalpha() and text[1:].islower()
    return not is_word or len(text) > 16


RULES = [
    pattern_rule(
        "an Authorization header with a scheme",
        hint="(?i)authorization",
        pattern=rf"(?i)authorization{_TO_VALUE}{_SCHEME}\s+(?:token=\\?\"?)?(?P<secret>{_CREDENTIAL}+)",
        only_if=_is_credential,
    ),
    pattern_rule(
        "an Authorization header with no scheme, or one that we do not know",
        hint="(?i)authorization",
        pattern=rf"(?i)authorization{_TO_VALUE}(?:[a-z-]{{2,30}}\s)?(?P<secret>{_CREDENTIAL}{{8,}})",
        only_if=lambda text: is_chosen(text) and _is_credential(text),
    ),
    pattern_rule(
        "an Authorization header with several fields",
        hint="(?i)authorization",
        pattern=rf"(?i)authorization{_TO_VALUE}(?:digest|oauth|hawk|signature|aws4-[\w-]{{1,20}})\s(?P<secret>{_FIELDS}+)",
    ),
    pattern_rule(
        "a bearer token",
        hint=r"(?i)bearer\s",
        pattern=rf"(?i){WORD_START}bearer\s+(?P<secret>\w[\w.~+/=|%:-]{{7,}})",
        only_if=_is_bearer_token,
    ),
    pattern_rule(
        "basic credentials",
        hint="Basic ",
        pattern=rf"{WORD_START}Basic (?P<secret>[A-Za-z0-9+/]{{12,}}={{0,2}})",
        only_if=lambda text: text.endswith("=") or is_chosen(text),
    ),
    pattern_rule(
        "the value in a Set-Cookie header",
        hint="(?i)set-cookie",
        pattern=rf"""(?i)set-cookie{_TO_VALUE}[\w.%-]{{1,80}}=(?:\\?")?(?P<secret>[^\s;"'\\]+)""",
        only_if=_is_credential,
    ),
    pattern_rule(
        "a further cookie in a list of Set-Cookie values",
        hint="(?i)set-cookie",
        pattern=rf"""["'],\s{{0,9}}\\?["']{_COOKIE}=(?P<secret>[^\s;"'\\]+)""",
        only_if=_is_credential,
    ),
    pattern_rule(
        "cookies as a dictionary",
        hint="(?i)cookie",
        pattern=rf"(?i)cookies{_TO_VALUE}\{{\s?(?P<secret>{QUOTE}[^{{}}]+)",
    ),
    pattern_rule(
        "a Cookie header",
        hint="(?i)cookie",
        pattern=rf"(?i)(?<!set-)cookies?(?:{_TO_VALUE}|\s{{1,40}}{QUOTE}){_COOKIE}"
        rf"(?P<secret>{_ALL_BUT_THE_LAST_COOKIE}{_FIELDS}+)",
    ),
]
