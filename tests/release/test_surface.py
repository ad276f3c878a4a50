"""All that a release's manual shows is still there. These read what was saved of it, so they need no history."""

import re
import sys

import pytest

from tests.release import saved
from tests.release.monitors import Running
from tests.release.surface import broken, describe, probe
from tests.release.use import SETTINGS, use
from tests.support.machine import Machine
from tests.support.release import RELEASES

pytestmark = pytest.mark.xdist_group("release-today")
each_release = pytest.mark.parametrize("release", RELEASES)

# The changelog gives the upgrade step. A request that still has it is accepted.
WITHDRAWN = re.compile(r"^POST /v1/tokens > body > inherit")


@pytest.fixture(scope="module")
def today(tmp_path_factory):
    """Today's local monitor."""
    with Machine(tmp_path_factory.mktemp("today")) as machine:
        machine.configure(SETTINGS)
        yield Running(machine, behind_s=600)


@pytest.fixture(scope="module")
def surface(today):
    use(today)
    return describe(today, sys.executable)


@each_release
@pytest.mark.parametrize("part", ["commands", "json", "routes", "tools"])
def test_nothing_in_the_manual_is_gone_or_newly_required(surface, release, part):
    then = {fact for fact in saved.load(release, "surface")[part] if not WITHDRAWN.search(fact)}
    assert broken(then, surface[part]) == []


@each_release
def test_every_setting_and_choice_is_still_accepted(today, release):
    tried = probe(today.machine, sys.executable, settings=saved.load(release, "surface")["settings"])["settings"]
    assert [done["stderr"] for done in tried if done["status"]] == []


@each_release
def test_every_rule_can_still_be_muted_by_its_name(today, release):
    token = today.call("POST", "/v1/tokens", {"name": "muter"})["token"]
    for rule in saved.load(release, "surface")["rules"]:
        today.call("PUT", "/v1/mutes", {"rule": rule, "seconds": 60}, token)


def test_only_a_loss_or_a_new_demand_counts_as_broken():
    then = {"run", "run > --log", "run > --purpose", "run > --purpose is required"}
    added = {"run > --notify", "inspect", "inspect > ID", "inspect > ID is required"}
    assert broken(then, then - {"run > --purpose is required"} | added) == []
    assert broken(then, then - {"run > --log"} | {"run > --for is required"}) == [
        "gone: run > --log",
        "new: run > --for is required",
    ]
