"""What can be shown of a job whose output is not kept on this machine: the last lines, which the monitor has."""

from collections.abc import Iterator

from runtend.link.kept.parts import Hole, Part, TextBlock
from runtend.protocol.status import WatchStatus
from runtend.text.display import brief, counted, printable


class MonitorTail(Part):
    def __init__(self, watch: WatchStatus) -> None:
        self._lines = watch.tail

    def read(self) -> Iterator[TextBlock | Hole]:
        text = "".join(f"{printable(line)}\n" for line in self._lines[self.next_line - 1 :])
        block = TextBlock(self.next_line, text.encode())
        self.next_line = len(self._lines) + 1
        if text:
            yield block


def where_the_rest_is(watch: WatchStatus, this_machine: str) -> str:
    here = f"the monitor has only the last {counted(len(watch.tail), 'line')}"
    if not watch.kept:
        return f"{here}; the rest was not kept, since keeping was off where the job ran"
    if watch.machine == this_machine:
        return f"{here}; the rest is no longer kept, or is in another RUNTEND_HOME"
    return f"{here}; for the rest, run `runtend logs {watch.id}` on {brief(watch.machine, 100)}"
