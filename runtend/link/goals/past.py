"""Finds an awaited line in a job's kept output, from any process on its machine."""

import logging

from runtend.link.kept.output import KeptOutput, matching
from runtend.link.kept.parts import Block, Part, UnreadableError
from runtend.text.patterns import LinePattern

log = logging.getLogger(__name__)

_OUR_OWN = ("[runtend] ", "runtend: ")  # A job's log may also be the standard error of `runtend run`.


def next_match(output: KeptOutput, pattern: LinePattern) -> str | None:
    """Return the first whole line that matches, of those that this `output` has not read yet."""
    for part in output.parts():
        try:
            line = _next_match_in(part, pattern)
        except UnreadableError:
            log.debug("a part of the output of %s is not searched", output.about.id, exc_info=True)
            continue
        if line is not None:
            return line
    return None


def _next_match_in(part: Part, pattern: LinePattern) -> str | None:
    for item in matching(part.read(), pattern):
        if isinstance(item, Block) and not item.lines()[0].startswith(_OUR_OWN):
            return item.lines()[0]
    return None
