"""Values that their name gives away: in env files, JSON, YAML, XML, flags, queries, source code and sentences."""

from collections.abc import Iterator
from itertools import chain

from runtend.text.secrets import extent, names
from runtend.text.secrets.extent import QUOTE
from runtend.text.secrets.innocent import is_innocent, is_innocent_string
from runtend.text.secrets.looks import fits
from runtend.text.secrets.mention import Joint, Mention, mentions
from runtend.text.secrets.names import Secrecy
from runtend.text.secrets.rule import MASK, Rule, Span, compiled
from runtend.text.secrets.sureness import sureness_of

_JUDGED = 300  # A longer value is judged by its start.
# `PGPASSWORD=x psql -l` is a command, though it starts as a line of an env file does.
_COMMAND = r"""(?x)
    .*?\s(?:--?[A-Za-z]|\.{0,2}/\w|&&\s|\|\|?\s|\d?>)
  | \S*\s+(?:[\w.-]+/|(?:npm|npx|pnpm|yarn|bun|deno|node|python[\d.]*|pytest|uv|poetry|make|go|cargo|bundle|rails|rake
      |php|java|mvn|gradle|dotnet|docker|kubectl|helm|terraform|git|gh|aws|psql|pg_\w+|mysql\w*|curl|bash|sh|sudo
      |flask|uvicorn|gunicorn|celery|mix|ruby|env|exec|export|cd|echo|runtend)(?:\s|$))
"""


def _find(line: str) -> Iterator[Span]:
    done = 0
    for mention in mentions(line):
        if mention.start < done:
            continue
        for span in _secrets(mention):
            done = span[1]
            yield span


def _secrets(mention: Mention) -> Iterator[Span]:
    sureness = sureness_of(mention)
    if not sureness:
        return
    strings = _strings(mention)
    first = next(strings, None)
    if not first:
        yield from _unquoted(mention, sureness)
        return
    if is_innocent_string(mention, first):
        return
    for start, end in chain([first], strings):
        if not fits(mention.line[start : min(end, start + _JUDGED)], sureness):
            return
        yield start, end


def _strings(mention: Mention) -> Iterator[Span]:
    """Yield the quoted value, or each item of a list of them."""
    line = mention.line
    start = mention.value_start
    bracket = compiled(rf"\[\s?(?={QUOTE})").match(line, start)
    if bracket:
        start = bracket.end()

    span = extent.quoted(line, start)
    while span:
        yield span
        comma = compiled(rf"{QUOTE},\s?").match(line, span[1])
        if not bracket or not comma:
            return
        span = extent.quoted(line, comma.end())


def _unquoted(mention: Mention, sureness: Secrecy) -> Iterator[Span]:
    word = extent.first_word(mention.line, mention.value_start)
    if mention.is_in_query:
        word = word.partition("&")[0]
    if word.startswith(MASK) and sureness is Secrecy.CERTAIN:  # An earlier pass may have seen only its first word.
        yield _extent(mention, sureness)
        return
    if is_innocent(mention, word):
        return
    if mention.is_variable and mention.is_tight and mention.begins_line:  # `no way in` only starts like a placeholder.
        start, end = _extent(mention, sureness)
        word = mention.line[start:end][:_JUDGED]
    if not fits(word, sureness) or not fits(word.rstrip(",;.:)]}`"), sureness):
        return
    yield _extent(mention, sureness)


def _is_in_connection_string(mention: Mention) -> bool:
    if "_" in mention.name:  # `A=1; DB_PASSWORD=x ./run` is a shell's.
        return False
    return bool(compiled(r"[=:][^;]{0,100}+; ?(?:[A-Z][a-z]+ )?$").search(mention.before[-120:]))


def _extent(mention: Mention, sureness: Secrecy) -> Span:
    line = mention.line
    start = mention.value_start
    if mention.joint is Joint.ELEMENT:
        return extent.in_element(line, start)
    if mention.is_in_query:
        return extent.in_query(line, start)
    if mention.joint is Joint.EQUALS and _is_in_connection_string(mention):
        return extent.in_connection_string(line, start)
    if not _may_hold_spaces(mention, sureness):
        return extent.word(line, start)
    if mention.outer_quote:
        return extent.in_string(line, start, mention.outer_quote)
    if mention.begins_line and mention.joint is Joint.EQUALS and not mention.is_variable:
        return extent.first_field(line, start)
    if mention.begins_line or mention.joint is Joint.FIELD or (mention.name.isupper() and not mention.is_tight):
        return extent.rest_of_line(line, start)
    return extent.word(line, start)


def _may_hold_spaces(mention: Mention, sureness: Secrecy) -> bool:
    """Return whether an unquoted value may go on past a space, as a file's setting may and a shell's word cannot."""
    if sureness is not Secrecy.CERTAIN or mention.joint not in (Joint.EQUALS, Joint.COLON, Joint.FIELD):
        return False
    if mention.is_flag and not mention.before.endswith(("'", '"')):
        return False
    return not _is_set_for_a_command(mention)


def _is_set_for_a_command(mention: Mention) -> bool:
    if mention.joint is not Joint.EQUALS or not mention.is_tight:
        return False
    return bool(compiled(_COMMAND).match(mention.rest))


RULES = [Rule("the value of a secret name", names.HINT, _find)]
