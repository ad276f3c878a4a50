"""A cause, and how it is put in a few lines."""

from dataclasses import dataclass, field

from runtend.text.display import brief, brief_error, printable
from runtend.text.normalising.volatile import without_digits

LONGEST = 16  # Lines.
WIDTH = 300
LEAD_UP_LINES = 3
LEAST_CONTEXT = 5  # Lines. The lead-up is left out where it would leave the error fewer.
NAMED_TESTS = 5
NAME_CHARS = 120


@dataclass
class Cause:
    """Its text comes from the job, and so is untrusted."""

    error: str = ""  # It is empty if the output names none.
    before: list[str] = field(default_factory=list)  # With no error, these are the last lines.
    after: list[str] = field(default_factory=list)
    tests: list[str] = field(default_factory=list)  # The first that failed.
    verdict: str = ""  # The runner's own.
    root: str = ""  # The error that led to this one.
    earlier: str = ""  # Another that may matter as much. With no error, it is one that seems to have been handled.
    later: str = ""  # Another, which may be what ended the job.
    lead_up: list[str] = field(default_factory=list)  # The lines before the job ended, if that was far from the error.
    trouble: str = ""  # What else was wrong with the job, by the rules.
    closing: list[str] = field(default_factory=list)  # How the programs around the runner passed its failure on.

    @property
    def headline(self) -> str:
        """The one line that says the most, or "" if nothing in the output tells of a failure."""
        return brief_error(self.error or self._tests_in_words() or self.verdict, WIDTH)

    def lines(self, limit: int = LONGEST) -> list[str]:
        """Return the headline, its context indented, the failed tests and the verdict. Context gives way first."""
        facts = [self.error, self._tests_in_words(), self.verdict, *self._related()]
        facts = list(dict.fromkeys(brief_error(fact, WIDTH) for fact in facts if fact))
        room = max(limit - len(facts), 0)
        lead_up = self._lead_up()
        if room - len(lead_up) < LEAST_CONTEXT:
            lead_up = []
        context = self._context(room - len(lead_up))
        if not self.headline:
            return [*context, *facts][:limit]
        lines = [facts[0], *context, *facts[1:], *lead_up]
        return [*lines, *self._closing(lines)][:limit]

    def _closing(self, shown: list[str]) -> list[str]:
        known = {line.strip() for line in shown}
        lines = [brief_error(line, WIDTH) for line in self.closing]
        return [line for line in lines if line not in known]

    def _related(self) -> list[str]:
        lines = []
        if self.root and self.root != self.error:
            lines.append(f"Caused by: {self.root.strip()}")
        if self.trouble:
            lines.append(f"Also: {self.trouble}")
        if self._is_new(self.earlier) and self.error:
            lines.append(f"Earlier error: {self.earlier.strip()}")
        elif self._is_new(self.earlier):
            lines.append(f"Earlier, and perhaps handled: {self.earlier.strip()}")
        if self._is_new(self.later):
            lines.append(f"Later error: {self.later.strip()}")
        return lines

    def _is_new(self, line: str) -> bool:
        """The workers of one job often fail with the same words and other numbers."""
        if not line or line in (*self.before, *self.after):
            return False
        return without_digits(line) != without_digits(self.error)

    def _lead_up(self) -> list[str]:
        lines = [line for line in self.lead_up if line != self.later][-LEAD_UP_LINES:]
        if not lines or not self._is_new(lines[-1]):
            return []
        return ["Just before it ended:", *_indented([line for line in lines if self._is_new(line)])]

    def _tests_in_words(self) -> str:
        if not self.tests:
            return ""
        names = [brief(self.tests[0], NAME_CHARS)]
        if len(self.tests) == 1:
            return f"Failed test: {names[0]}"
        for name in self.tests[1:NAMED_TESTS]:
            if len("; ".join([*names, name])) < WIDTH - 30:
                names.append(name)
        words = f"Failed tests: {'; '.join(names)}"
        if len(names) < len(self.tests):
            words += "; and more"
        return words

    def _context(self, room: int) -> list[str]:
        """Return the lines nearest to the error, in their order."""
        from_before = min(len(self.before), max(room // 2, room - len(self.after)))
        return _indented([*self.before[len(self.before) - from_before :], *self.after[: room - from_before]])


def _indented(lines: list[str]) -> list[str]:
    lines = [printable(line.expandtabs(4)).rstrip() for line in lines]
    margin = min((len(line) - len(line.lstrip()) for line in lines), default=0)
    return [f"  {line[margin:]}" for line in lines]
