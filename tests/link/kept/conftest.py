import time

import pytest

from runtend.link.kept.keeper import Keeper
from runtend.link.kept.output import KeptOutput, with_unfinished
from runtend.link.kept.parts import TextBlock
from runtend.link.kept.store import KeptStore
from runtend.link.reading.intake import Intake
from runtend.link.watch import LinkWatch
from runtend.protocol.events import Started
from runtend.protocol.settings import KeepSettings, Settings
from runtend.system.home import Home
from runtend.text.secrets import Redactor


class Keeping:
    """A home in which outputs are kept and read."""

    def __init__(self, folder):
        self.folder = folder
        self.home = Home(folder / "home")
        self.store = KeptStore(self.home)
        self.settings = Settings()
        self.redactor = Redactor()
        self.keepers = []

    def configure(self, **settings):
        self.settings = Settings(keep=KeepSettings(**settings))

    def keeper(self):
        self.keepers.append(Keeper(self.home, lambda: self.settings, self.redactor))
        return self.keepers[-1]

    def begin(self, name="w-1", sessions=("s",), command="make test", job=None):
        keeper = self.keeper()
        source = keeper.source()
        keeper.begin(name, command=command, sessions=sessions, at=time.time(), job=job)
        return keeper, source

    def keep(self, data, name="w-1", **about):
        keeper, source = self.begin(name, **about)
        source.write(data)
        self.close(keeper)

    def close(self, keeper, **how):
        keeper.close(**how)
        keeper.wait()

    def watch(self):
        return LinkWatch(Intake("w-1", self.redactor, keeper=self.keeper()), time.time())

    def start(self, watch):
        watch.start(Started(watch=watch.id, session="s", at=time.time(), command="make test"))

    def output(self, name="w-1", may_read=lambda _: True):
        return KeptOutput(self.store, self.store.get(name), self.redactor, may_read)

    def items(self, name="w-1", **options):
        if not self.store.get(name):
            return []
        return [item for part in self.output(name, **options).parts() for item in with_unfinished(part)]

    def lines(self, name="w-1", **options):
        return [line for item in self.items(name, **options) if isinstance(item, TextBlock) for line in item.lines()]

    def size(self):
        return sum(usage.size for usage in self.store.usage())


@pytest.fixture
def keeping(tmp_path):
    keeping = Keeping(tmp_path)
    yield keeping
    for keeper in keeping.keepers:
        keeping.close(keeper)
