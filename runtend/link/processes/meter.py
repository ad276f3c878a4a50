"""Takes one sample of a job's processes after another. Rates are those since the one before."""

from collections import Counter
from collections.abc import Callable
from contextlib import suppress

from runtend.link.processes.gpus import held_gpus
from runtend.link.processes.limits import Disk, memory_room
from runtend.link.processes.tree import Member, Tree, Usage
from runtend.link.processes.waits import Waits
from runtend.link.processes.written import Written, written_by
from runtend.protocol.events import Timestamp
from runtend.protocol.hangs import BLOCKED, diagnose
from runtend.protocol.samples import IDLE_CORES, MAX_PROCESSES, Process, Sample
from runtend.system.process import PSUTIL_ERRORS
from runtend.text.secrets import Redactor


class Meter:
    def __init__(self, tree: Tree, redactor: Redactor) -> None:
        self.tree = tree
        self._redactor = redactor
        self.open_files: dict[int, list[Written]] = {}  # By process.
        self.folders: list[str] = []  # Where its processes work.
        self.written = 0  # Bytes since the last sample, where the system counts them.
        self._waits = Waits(tree, redactor)
        self._disk = Disk()
        self._labels: dict[str, str] = {}
        self._at: Timestamp | None = None

    def sample(self, now: Timestamp, *, quiet: bool, always_waits: bool = False) -> Sample:
        """With every process, which may be too many to send. Waits cost most, and matter only when nothing happens."""
        before = [member.usage for member in self.tree.members.values()]
        self.tree.refresh()
        members = list(self.tree.members.values())
        if self._at is not None and now > self._at:
            per_s = 1 / (now - self._at)
        else:
            per_s = 0
        self._at = now
        self.written = int(_growth(members, before, lambda usage: usage.written))
        rss = sum(member.rss for member in members)
        sample = Sample(
            processes=[],
            count=len(members),
            cores=round(_growth(members, before, lambda usage: usage.with_children_s) * per_s, 3),
            io_bytes_per_s=round((_growth(members, before, lambda usage: usage.read) + self.written) * per_s),
            rss=rss,
            memory=memory_room(max(members, key=lambda member: member.rss).pid, rss) if members else None,
            gpus=held_gpus(self.tree.members),
        )
        with_waits = always_waits or (quiet and sample.cores < IDLE_CORES and self.tree.complete)
        self._labels = {m.name: self._labels.get(m.name) or self._redactor.label(m.name, 100) for m in members}
        processes = [
            Process(
                pid=member.pid,
                parent=member.parent,
                name=self._labels[member.name],
                cores=round(max(member.usage.cpu_s - member.before.cpu_s, 0) * per_s, 3),
                rss=member.rss,
                waits=self._waits.read(member) if with_waits else [],
            )
            for member in members
        ]
        self._waits.settle()
        self._note_files(members)
        paths = {file.path for files in self.open_files.values() for file in files}
        if disk := self._disk.room(paths, next(iter(self.folders), None), self.written):
            disk = disk.model_copy(update={"name": self._redactor.label(disk.name, 200)})
        return sample.model_copy(update={"processes": processes, "disk": disk})

    def _note_files(self, members: list[Member]) -> None:
        acted = [member for member in members if member.acted]
        self.open_files = {pid: files for pid, files in self.open_files.items() if pid in self.tree.members}
        self.open_files |= {member.pid: written_by(member.process) for member in acted}
        for member in acted[:MAX_PROCESSES]:
            with suppress(*PSUTIL_ERRORS):
                if (folder := member.process.cwd()) and folder not in self.folders:
                    self.folders = [*self.folders[:1], *self.folders[1:][-1:], folder]  # The first, and the latest two.


def _growth(members: list[Member], before: list[Usage], amount: Callable[[Usage], float]) -> float:
    """What a child had used passes to its parent when it ends, and is not new. An orphan takes its own away."""
    overall = sum(amount(member.usage) for member in members) - sum(map(amount, before))
    if len(before) == sum(member.before != Usage() for member in members):
        return max(overall, 0)
    childless = {member.pid for member in members} - {member.parent for member in members}
    return max(overall, sum(amount(m.usage) - amount(m.before) for m in members if m.pid in childless), 0)


def trimmed(sample: Sample) -> Sample:
    """With few enough processes to send, and still one of each kind, so that it is diagnosed as the whole is."""
    alike = Counter[object]()
    ranks = dict[int, tuple[bool, bool, bool, int]]()
    for process in sorted(sample.processes, key=lambda process: -process.cores):
        kind = tuple((wait.on, wait.woke, wait.holder and wait.holder.state) for wait in process.waits)
        blocked = bool(kind) and all(wait.on in BLOCKED and not wait.woke for wait in process.waits)
        ranks[process.pid] = process is not sample.processes[0], alike[kind] > 0, blocked, len(ranks)
        alike[kind] += 1
    kept = set(sorted(ranks, key=ranks.__getitem__)[:MAX_PROCESSES])
    return sample.model_copy(update={"processes": [process for process in sample.processes if process.pid in kept]})


def worth_a_stack(sample: Sample) -> list[int]:
    """Its processes, the most telling first."""
    if hang := diagnose(sample):
        cause = hang.process.pid
    else:
        cause = None
    return [process.pid for process in sorted(sample.processes, key=lambda p: (p.pid != cause, -round(p.cores, 1)))]
