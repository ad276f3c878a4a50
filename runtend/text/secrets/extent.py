"""Where a value ends. A password may hold any character, so only its surroundings can say."""

from runtend.text.secrets.rule import MASK, Span, compiled

QUOTE = r"""\\{0,7}["'`]"""  # Each level of JSON or repr around a quote adds backslashes.
_OPENING = rf"""(?:[bruf@$N]|(?:Secret\w{{0,6}}|Some)\(|string\(\d+\)\s)?(?P<quote>"{{3}}|'{{3}}|{QUOTE})"""
# The quote that closes a string around the value, or a line end that is written as `\n`.
_OUTER_END = rf"""{QUOTE}(?:[\s,;)\]}}]|/?>|$)|\\{{1,8}}[nrt]"""
_WORD_END = rf"\s|{_OUTER_END}|[&;,][A-Za-z_][\w.-]{{2,30}}=|</"
_QUERY_END = r"""[\s&#"'<>\\]"""
_FIELD_END = rf";|{_OUTER_END}"
_LINE_END = r"""(?x)
    \\?"(?:[}\]]*+$|,\s?\\?")                       # The end of a JSON string that holds the line.
  | \s\#\s | \s\\$                                  # A comment, or a shell's continued line.
  | \s[A-Za-z_][\w.-]{2,40}= | \s[A-Z]=             # The next variable.
  | ,\s["']?[\w-]{1,40}["']?[:=]                    # The next field of an object.
"""
_NEXT_FIELD = r"[;&][A-Za-z_][\w .-]{2,40}="
_LOOKED_AT = 300


def quoted(line: str, start: int) -> Span | None:
    """The inside of the string that opens here. One that is never closed runs to the end of the line."""
    opening = compiled(_OPENING).match(line, start)
    if not opening:
        return None
    quote = opening["quote"]
    position = opening.end()
    while (end := line.find(quote, position)) >= 0:
        position = end + len(quote)
        if _is_escaped(line, end, quote):
            continue
        # SQL doubles a quote within a string, and a shell leaves the string to write one.
        inner = compiled(r"""(?<=')(?:'|\\?"'\\?"'|\\\\?'')""").match(line, position)
        if not inner:
            return opening.end(), end
        position = inner.end()
    return opening.end(), len(line)


def _is_escaped(line: str, position: int, quote: str) -> bool:
    before = line[max(position - 16, 0) : position]
    backslashes = len(before) - len(before.rstrip("\\"))
    return backslashes % (2 * len(quote)) != 0


def first_word(line: str, start: int) -> str:
    """Enough of an unquoted value to judge it by."""
    head = line[start : start + _LOOKED_AT]
    return head[: _end(_WORD_END, head, 0)]


def word(line: str, start: int) -> Span:
    """Up to a space or the next field, without the punctuation of the sentence or list around it."""
    value = line[start : _end(_WORD_END, line, start)]
    value = value.rstrip(",;)]}")
    if value.endswith(MASK[:-1]):  # That bracket was an earlier mask's own.
        value += "]"
    return start, start + len(value)


def argument(line: str, start: int) -> Span:
    """A shell word, or an item of a list of arguments."""
    return quoted(line, start) or word(line, start)


def in_query(line: str, start: int) -> Span:
    return start, _end(_QUERY_END, line, start)


def in_connection_string(line: str, start: int) -> Span:
    """ODBC and ADO end a value at `;`, unless it is in braces."""
    if braced := compiled(r"\{(?:[^}]|\}\}){1,300}+\}?").match(line, start):
        return braced.span()
    return start, _end(_FIELD_END, line, start)


def in_string(line: str, start: int, quote: str) -> Span:
    """The rest of a string that was opened before the name, as in `"DB_PASSWORD=two words"`."""
    return start, _end(rf"\\{{0,7}}{quote}(?!\w)|\\{{1,8}}[nr]|[&;\s][A-Za-z_]\w{{2,40}}=", line, start)


def in_element(line: str, start: int) -> Span:
    return start, _end("</", line, start)


def rest_of_line(line: str, start: int) -> Span:
    """A value in an env, INI or YAML file, which needs no quotes around its spaces and signs."""
    value = line[start : _end(_LINE_END, line, start)]
    return start, start + len(value.rstrip())


def first_field(line: str, start: int) -> Span:
    """Like `rest_of_line`, where the line may also be a form's body or a connection string."""
    _, end = rest_of_line(line, start)
    return start, _end(_NEXT_FIELD, line[:end], start)


def _end(pattern: str, line: str, start: int) -> int:
    found = compiled(pattern).search(line, start)
    if found:
        return found.start()
    return len(line)
