"""What a host's tools say of a call in words, where they give no status for it."""

import re

_NOT_APPLIED = re.compile(
    r"(?i).{0,80}\b(?:did not|was not|could not|failed to|no changes?) "  # `The old text was not found`
)
_CUT = re.compile(
    r"(?im)^(?:[\[<(…]|\.\.\.)"  # The note opens its line with a bracket or dots.
    r".{0,60}\b(?:truncated|clipped|omitted|cut)\b"  # `[... 120 lines truncated ...]`
)
_NO_MATCH = re.compile(r"(?i)no (?:match(?:es)?|files|results)(?: were)? found")
_NO_TEXT = re.compile(r"(?i)\s*(?:\[(?:image|screenshot)[^\]\n]*\]\s*)?")  # `[image: page.png]`, or nothing at all
_EXIT_1 = re.compile(r"(?i)\bexit(?:ed with)? code:? 1\b")

NO_FROM_XARGS = 123  # `xargs` exits with this when its command exited with 1.


def turns_down(output: str) -> bool:
    """Return whether an editing tool's first line says that nothing was changed. Later lines may quote the file."""
    return bool(_NOT_APPLIED.match(output))


def says_no(output: str, exit_code: int | None) -> bool:
    """Return whether a search or a comparison ended as it does with no match, or with a difference."""
    if exit_code is not None:
        return exit_code in (1, NO_FROM_XARGS)
    return not output.strip() or bool(_EXIT_1.search(output))


def finds_nothing(output: str) -> bool:
    return bool(_NO_MATCH.match(output))


def has_text(output: str) -> bool:
    return not _NO_TEXT.fullmatch(output)


def was_cut(output: str) -> bool:
    return bool(_CUT.search(output))
