"""Which versions of a host the adapter is tested in, and what to say of any other."""

import os
import re
from dataclasses import dataclass

from packaging.version import Version

from runtend.errors import RuntendError
from runtend.hosts.trial import run_host
from runtend.text.display import brief

_VERSION = re.compile(r"\d+\.\d+\.\d+(-(alpha|beta|rc)\.\d+)?")


@dataclass(frozen=True)
class Support:
    host: str
    oldest: str
    newest: str
    when_older: str  # What does not work before `oldest`.
    can: str
    cannot: str = ""

    def problem(self, version: str) -> str | None:
        if Version(version) >= Version(self.oldest):
            return None
        return f"{self.host} {version} is too old: {self.when_older}. Upgrade it to {self.oldest} or later"

    def describe(self, version: str) -> str:
        """Doctor's trial shows that some route works. Only the tests show the rest."""
        tested = dict.fromkeys((self.oldest, self.newest))
        known = "Tested in this version"
        if version not in tested:
            known = f"Unchecked in this version, and tested in {' and '.join(tested)}"
        if self.cannot:
            missing = f". Missing: {self.cannot}"
        else:
            missing = ""
        return f"in {version}, a reminder reached a scripted model. {known}: {self.can}{missing}"


def version_of(program: str) -> str:
    done = run_host([program, "--version"], dict(os.environ))
    if done.returncode or not (found := _VERSION.search(done.stdout)):
        raise RuntendError(f"`{program} --version` gave no version: {brief(done.stderr or done.stdout, 200)}")
    return found[0]
