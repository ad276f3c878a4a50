"""The words with which a job's programs gave up, such as `make: *** [all] Error 1`, and the lines that led to them."""

from dataclasses import dataclass, field

from runtend.text.normalising.volatile import without_digits

KEPT_LINES = 3


@dataclass
class Closing:
    lead_up: list[
        str
    ]  # The lines just before the first of those words. They often say why, in words that no one knows.
    line: int  # The number of the first,
    at: int  # and how many ordinary lines had come before it.
    words: list[str] = field(default_factory=list)

    def add(self, words: str) -> None:
        is_new = without_digits(words) not in map(without_digits, self.words)
        if is_new and len(self.words) < KEPT_LINES:
            self.words.append(words)
