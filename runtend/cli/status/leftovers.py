"""What ended sessions have left running on this machine, for `status` and `top`."""

import os

from runtend.link.records.leftovers import LeftoverSearch
from runtend.protocol.leftovers import Leftover
from runtend.protocol.status import Overview
from runtend.system.home import Home
from runtend.system.settings_file import load_settings
from runtend.text.secrets import Redactor


class LocalOverview(Overview):
    """The monitor's answer, with what only this machine knows."""

    leftovers: list[Leftover] = []


class Leftovers:
    def __init__(self) -> None:
        home = Home.from_environment()
        patterns = load_settings(home).redact.patterns
        self._redactor = Redactor(lambda: patterns, os.environ)
        self._search = LeftoverSearch(home)

    def now(self) -> list[Leftover]:
        return self._search.describe(self._redactor)

    def beside(self, overview: Overview) -> LocalOverview:
        given = {name: value for name, value in overview if name in overview.model_fields_set}
        return LocalOverview.model_construct({*given, "leftovers"}, **given, leftovers=self.now())
