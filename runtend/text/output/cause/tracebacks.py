"""Follows a Python traceback, which ends with its error where others begin with it."""

import re
from dataclasses import dataclass, field

from runtend.text.output.errors import is_outermost_frame, is_part_of_a_trace, is_python_frame
from runtend.text.output.stand_ins import has_stand_in

KEPT_FRAMES = 2
LONGEST_MARGIN = 200
STRAY_LINES = 20  # Other writers' lines may come between its own.

_EXCEPTION = re.compile(r"(?:\w+\.)*(?:<locals>\.)?(?:_?[A-Z][a-z]\w*|\w*(?:Error|Exception))(?:: |:?$)|\w+\.\w+: ")
_DIGIT = re.compile(r"\d")
_LIBRARY = re.compile(r"(?:site|dist)-packages|/lib/python\d|<frozen ")
_BEGINNING = "Traceback (most recent call last)"
_CHAIN = ("During handling of the above exception", "The above exception was the direct cause")


@dataclass
class Traceback:
    heading: str  # The line before it, which may be an error that it explains.
    logged: bool  # That line is a logger's, so the exception was caught.
    margin: str  # What stands before each of its lines, if another program passes them on.
    frames: list[list[str]] = field(default_factory=list)  # The innermost, each with its line of source.
    own_frame: list[str] = field(default_factory=list)  # The innermost that is not a library's.
    uncaught: bool = False
    stray_lines: int = 0

    @property
    def is_lost(self) -> bool:
        return self.stray_lines > STRAY_LINES

    def read(self, text: str, body: str, *, is_grave: bool) -> bool:
        """Take in a line, and return whether it is the exception, or a grave error that has cut in."""
        if self.margin and _DIGIT.sub("0", body).startswith(self.margin):
            body = body[len(self.margin) :]
        if is_python_frame(body):
            self._enter(text, body)
        elif not is_part_of_a_trace(body):
            self.stray_lines += 1
            return is_grave or bool(_EXCEPTION.match(body))
        elif self.frames and len(self.frames[-1]) == 1 and not has_stand_in(body):
            if self.own_frame == self.frames[-1]:
                self.own_frame.append(text)
            self.frames[-1].append(text)
        return False

    def context(self) -> list[str]:
        """Return where it was raised, and where the job's own code came to that."""
        frames = self.frames
        if self.own_frame and self.own_frame not in frames:
            frames = [self.own_frame, frames[-1]]
        return [line for frame in frames for line in frame]

    def _enter(self, text: str, body: str) -> None:
        if not self.frames:
            self.uncaught = is_outermost_frame(body)
        self.frames = [*self.frames, [text]][-KEPT_FRAMES:]
        if not _LIBRARY.search(body):
            self.own_frame = [text]


def begins_traceback(body: str) -> bool:
    return _BEGINNING in body


def margin_of(beginning: str) -> str:
    return _DIGIT.sub("0", beginning.partition(_BEGINNING)[0][:LONGEST_MARGIN])


def links_two_exceptions(body: str) -> bool:
    return any(words in body for words in _CHAIN)
