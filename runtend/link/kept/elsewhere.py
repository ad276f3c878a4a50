"""What can be shown of a job whose output is not kept on this machine: the last lines, which the monitor has."""

from collections.abc import Iterator

from runtend.link.kept.parts import Hole, KeptText, TextBlock
from runtend.protocol.status import WatchStatus
from runtend.text.display import brief, counted, printable
from runtend.text.patterns import LinePattern


class MonitorTail:
    """It is read like any other part of an output."""

    name = KeptText.name

    def __init__(self, watch: WatchStatus) -> None:
        self._lines = watch.tail
        self.next_line = 1

    def read(self) -> Iterator[TextBlock | Hole]:
        text = "".join(f"{printable(line)}\n" for line in self._lines[self.next_line - 1 :])
        block = TextBlock(self.next_line, text.encode())
        self.next_line = len(self._lines) + 1
        if text:
            yield block

    def look_for(self, pattern: LinePattern) -> None:
        """Do nothing, since there are few lines."""

    def skip_to(self, line: int) -> None:
        """Do nothing, since there are few lines."""

    def skip_to_the_last(self, count: int) -> None:
        """Do nothing, since there are few lines."""

    def unfinished(self) -> list[str]:
        return []


def where_the_rest_is(watch: WatchStatus, this_machine: str) -> str:
    here = f"the monitor has only the last {counted(len(watch.tail), 'line')}"
    if not watch.kept:
        return f"{here}; the rest was not kept, since keeping was off where the job ran"
    if watch.machine == this_machine:
        return f"{here}; the rest is no longer kept, or is in another RUNTEND_HOME"
    return f"{here}; for the rest, run `runtend logs {watch.id}` on {brief(watch.machine, 100)}"
