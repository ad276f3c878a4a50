"""How sure a mention makes it that a secret follows. `--token x` says more than `the token x`."""

from runtend.link.redact.mention import Mention
from runtend.link.redact.names import Secrecy, secrecy
from runtend.link.redact.rule import compiled


def sureness_of(mention: Mention) -> Secrecy:
    return min(_of_name(mention), _of_joint(mention))


def _of_name(mention: Mention) -> Secrecy:
    if mention.name.lower() == "key" and mention.before.endswith(" "):  # `API key: …`
        qualifier = mention.before[:-1].rpartition(" ")[2]
        spelt_out = secrecy(f"{qualifier} key".lower())
        return spelt_out if mention.joint in ("colon", "equals") else min(spelt_out, Secrecy.LIKELY)
    return secrecy(mention.name)


def _of_joint(mention: Mention) -> Secrecy:
    """The most that a name can say when it is joined to its value in this way."""
    before = mention.before
    if mention.joint == "element":
        is_tag = compiled(r"""<(?:\w+:)?$|<(?:key|name)>$|<\w+ (?:name|key)=["']$""").search(before[-40:])
        return Secrecy.CERTAIN if is_tag and "your" not in mention.name.lower() else Secrecy.NONE
    if mention.joint == "space":
        return _of_space(mention)
    if mention.joint == "comma":  # A flag and its value, or a setter's two arguments. Or just a list of names.
        is_setter = compiled(r"(?i)(?:set\w{0,12}|define|put|env|environ\.get)\(.$").search(before[-24:])
        if mention.is_flag or is_setter:
            return Secrecy.CERTAIN
        return Secrecy.LIKELY if secrecy(mention.name) is Secrecy.CERTAIN else Secrecy.POSSIBLE
    if mention.joint == "call":
        is_setter = compiled(r"(?:^|\.)(?:set|with)[A-Z_]").search(mention.name)
        return Secrecy.CERTAIN if is_setter else Secrecy.POSSIBLE
    if mention.joint == "colon" and mention.name == "PASS":  # A test's verdict.
        return Secrecy.NONE
    if mention.name.lower() == "pass" and not mention.is_tight and not before.endswith(("'", '"')):
        is_field = compiled(r"""(?:^|[{,])\s*$""").search(before[-40:]) and mention.joint == "colon"
        return Secrecy.CERTAIN if is_field else Secrecy.LIKELY
    if mention.joint == "colon" and compiled(r"\w[/:]$|:/$|::$").search(before[-2:]):  # The end of a path or an ARN.
        return Secrecy.POSSIBLE
    return Secrecy.CERTAIN


def _of_space(mention: Mention) -> Secrecy:
    is_being_set = compiled(r"(?:ENV|setenv|setx|(?:config|configure|secrets) set|set -g?x) $").search(mention.before)
    if mention.is_flag or is_being_set:
        return Secrecy.CERTAIN
    if secrecy(mention.name) is not Secrecy.CERTAIN or mention.name.lower() == "pass":
        return Secrecy.NONE
    if mention.name.lower() in ("token", "secret", "credential", "credentials"):  # Most often words of a sentence.
        return Secrecy.POSSIBLE
    if compiled(r"requirepass|masterauth|rootpw|bindpw|.*[-_]auth[tT]oken").fullmatch(mention.name):
        return Secrecy.CERTAIN
    is_quoted = mention.line.startswith(("'", '"'), mention.value_start)
    is_column = mention.line[mention.value_start - 1] == "\t"
    if not mention.is_one_word and (is_quoted or is_column) and mention.begins_line:  # Gradle, or a table.
        return Secrecy.CERTAIN
    return Secrecy.LIKELY
