"""The parts of a text that differ from one run to the next, such as times and ids, and the ways to drop them.

How much is dropped depends on what is compared. From the least to the most:

- `blank_incidental` serves a job's progress. Counters stay, since they show that the work goes on.
- `steady` serves the results of an agent's calls. Small numbers stay, since "3 failed" is not "2 failed".
- `without_ids` serves the search for lessons, and `template_words` and `without_numbers` tell kinds of line apart.

Checksums of the last three are stored, and have no version. `tests/text/test_stored_checksums.py` pins them.
"""

from runtend.compat import possessive_re as re

_HEX = r"[\da-f]"
_SECONDS = "[mµun]?s|secs?|seconds?"
_DAYS_AND_MONTHS = "Mon|Tue|Wed|Thu|Fri|Sat|Sun|Jan|Feb|Mar|Apr|May|Ju[nl]|Aug|Sep|Oct|Nov|Dec"
_BAR_CHARACTERS = range(0x2500, 0x25A0)
_SPINNER_CHARACTERS = range(0x2800, 0x2900)

# A job's lines, read as skeletons in which every number is `0`.

NUMBER = re.compile(r"(\d(?:\d{0,2}(?:,\d{3})++(?![\d,.])|\d*+(?:\.\d++)?(?:[eE][-+]?\d{1,3}(?=s?\b))?))", re.ASCII)
# Numbers that change whether or not work is done: clocks, rates, addresses, gauges and the like.
_INCIDENTAL = re.compile(
    rf"0(?<!\w0)(?:x{_HEX}++|(?::0)++|-0-0\w*+|\.0:0|\ ?[a-zA-Z]{{0,8}}/[a-z]{{1,6}}\b"
    rf"|\ ?(?:{_SECONDS}|mins?|minutes?|[hm](?:0[ms])*|秒)\b)"
    r"|\b(?i:(?:attempt|retry|retries|try|tried|elapsed|eta|uptime|pid|port|fps|speed|heartbeat|beat|alive|ping|tick|seq"
    r"|ts|timestamp|usage(?: [a-z]+){1,3}"
    r"|(?:rss|mem|heap|v?ram|cpu|gpu|util|temp|power|thread|load)(?:ory|s|0|[ _](?:used|usage|avg))?)"
    r"\W{1,3}0(?:\ ?[kmg]i?b?\b)?(?:(?:\ ?/\ ?|\ of\ )0)?)"
)
# A complaint is the same one whatever it counts, and whichever request it is about.
_INCIDENTAL_IN_COMPLAINT = re.compile(
    rf"{_INCIDENTAL.pattern}|0 (?:retries|attempts|more|time)|0/0|(?i:total|time)\W{{1,3}}0|第 ?0 ?次"
    r"|(?<![^\W_])[0a-f-]{6,}+\b"
)
BLANKED = "1"  # In a skeleton, it stands for a number that is incidental.
_DECORATION = dict.fromkeys([*_BAR_CHARACTERS, *_SPINNER_CHARACTERS, *b" \t|/\\-<>=#*.?", ord(BLANKED)])

WILDCARD = "*"
TEMPLATE_WORDS = 16
TEMPLATE_WORD_CHARS = 24


def blank_incidental(skeleton: str, *, complaint: bool = False) -> str:
    """Replace each incidental phrase by a `BLANKED` for each of its numbers, so that the others keep their places."""
    pattern = _INCIDENTAL
    if complaint:
        pattern = _INCIDENTAL_IN_COMPLAINT
    return pattern.sub(lambda found: BLANKED * found[0].count("0"), skeleton)


def without_decoration(skeleton: str) -> str:
    """Drop bars, spinners, spaces and blanked numbers."""
    return skeleton.translate(_DECORATION)


def template_words(skeleton: str) -> tuple[str, ...]:
    """Return a line's first words, with a `WILDCARD` for each that holds a number."""
    words = []
    for word in skeleton.split(maxsplit=TEMPLATE_WORDS)[:TEMPLATE_WORDS]:
        if "0" in word or "nan" in word.lower():
            words.append(WILDCARD)
        else:
            words.append(word[:TEMPLATE_WORD_CHARS])
    return tuple(words)


# The results of an agent's calls.

_IDS = (
    rf"0x{_HEX}{{4,}}+|[\da-f-]{{12,}}+|(?=[a-f]{{0,10}}\d)(?!\d++\b){_HEX}{{7,11}}+\b"  # Addresses and hashes.
    r"|tmp\w{6,}+|pid[ =]\d++"
)
_TIMES = rf"\d{{4}}-\d\d-\d\d[T ][\d:.]++Z?|\d\d?:\d\d[\d:.,]*+|\d[\d.]*+ ?(?:{_SECONDS})\b"
# In a success these may be the news, such as a step count or the next item of a batch. In a failure they are not.
_COUNTS_AND_SUFFIXES = r"\d{4,}+(?:-\d\d)*+|\d++[mh]\b|(?<=-)(?=[a-z]*\d)[a-z\d]{5,10}+\b"
_WORD_START = "(?<![A-Za-z0-9])"
# The lookaheads that open two of these patterns are only for speed.
_VOLATILE = re.compile(rf"(?=[\da-fpt-]){_WORD_START}(?:{_IDS}|{_TIMES})")
_VOLATILE_IN_FAILURE = re.compile(f"{_WORD_START}(?:{_IDS}|{_TIMES}|{_COUNTS_AND_SUFFIXES})")
_LINE_NUMBER = re.compile(r"(?=[.l])(?:(\.[a-z]{1,4}):\d+(?::\d+)?|\bline \d+)")
_DIGITS = re.compile(r"\d+")
_DIGITS_OR_QUOTATION = re.compile(rf"""{_DIGITS.pattern}|(?<!\w)'[^'\n]*'|"[^"\n]*(?:"|$)""")
DROPPED = "#"


def steady(text: str, *, failed: bool = True) -> str:
    """Return the text with `DROPPED` in place of each time and id."""
    if failed:
        return _VOLATILE_IN_FAILURE.sub(DROPPED, text)
    return _VOLATILE.sub(DROPPED, text)


def without_line_numbers(text: str) -> str:
    """Drop the places in source files, which move with every edit."""
    if ":" in text or "line " in text:
        return _LINE_NUMBER.sub(r"\1", text)
    return text


def without_digits(text: str) -> str:
    return _DIGITS.sub("", text)


def without_digits_or_quotations(text: str) -> str:
    return _DIGITS_OR_QUOTATION.sub("", text)


# Text whose checksum is stored.

_ID = re.compile(rf"\b(?=[a-f]*\d){_HEX}{{6,}}\b|(?<=[a-z_])\d{{3,}}")
_FOLDERS = re.compile(r"(?<![^\s'\"(=])[^\s'\"(=]*[/\\]")
_ANY_NUMBER = re.compile(
    rf"/(?:tmp|var/folders)/\S+|\b(?:{_DAYS_AND_MONTHS})\b|[-+]?[a-f]*+\d[\da-fx.:+-]*+"
    rf"|[\s{chr(_BAR_CHARACTERS[0])}-{chr(_BAR_CHARACTERS[-1])}]+"
)


def without_ids(lowered: str) -> str:
    """Drop the ids and the folders of a text that is in lower case."""
    return _ID.sub(" ", _FOLDERS.sub("", lowered))


def without_numbers(text: str) -> str:
    """Drop every number, date and temporary path, and also bars and spaces."""
    return _ANY_NUMBER.sub("", text)
