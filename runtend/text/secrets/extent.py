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
    """Return the inside of the string that opens here. One that is never closed runs to the end of the line."""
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
    """Return enough of an unquoted value to judge it by."""
    head = line[start : start + _LOOKED_AT]
    return head[: until(_WORD_END, head, 0)]


def word(line: str, start: int) -> Span:
    """Return the value up to a space or the next field, without the punctuation of the text around it."""
    value = line[start : until(_WORD_END, line, start)]
    value = value.rstrip(",;)]}")
    if value.endswith(MASK[:-1]):  # That bracket was an earlier mask's own.
        value += "]"
    return start, start + len(value)


def argument(line: str, start: int) -> Span:
    """Return a shell word, or an item of a list of arguments."""
    return quoted(line, start) or word(line, start)


def in_query(line: str, start: int) -> Span:
    return start, until(_QUERY_END, line, start)


def in_connection_string(line: str, start: int) -> Span:
    """Return a value of ODBC or ADO, which ends at `;` unless it is in braces."""
    braced = compiled(r"\{(?:[^}]|\}\}){1,300}+\}?").match(line, start)
    if braced:
        return braced.span()
    return start, until(_FIELD_END, line, start)


def in_string(line: str, start: int, quote: str) -> Span:
    """Return the rest of a string that was opened before the name, as in `"DB_PASSWORD=two words"`."""
    return start, until(rf"\\{{0,7}}{quote}(?!\w)|\\{{1,8}}[nr]|[&;\s][A-Za-z_]\w{{2,40}}=", line, start)


def in_element(line: str, start: int) -> Span:
    return start, until("</", line, start)


def rest_of_line(line: str, start: int) -> Span:
    """Return a value in an env, INI or YAML file, which needs no quotes around its spaces and signs."""
    value = line[start : until(_LINE_END, line, start)]
    return start, start + len(value.rstrip())


def first_field(line: str, start: int) -> Span:
    """Return what `rest_of_line` does, unless the line is a form's body or a connection string and goes on."""
    _, end = rest_of_line(line, start)
    return start, until(_NEXT_FIELD, line[:end], start)


def until(pattern: str, line: str, start: int) -> int:
    """Return where a pattern next matches, or else the end of the line."""
    found = compiled(pattern).search(line, start)
    if found:
        return found.start()
    return len(line)
