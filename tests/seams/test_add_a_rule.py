"""A rule is one file and one row. One for jobs and one for sessions are added to a copy of the package in that way."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import runtend

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("add_a_rule")]

REPOSITORY = Path(__file__).parents[2]

JOB_RULE = """
from dataclasses import dataclass, field

from runtend.detect.findings import Strength
from runtend.detect.jobs.kinds import Meaning, Relation, declare
from runtend.detect.jobs.rules.rule import JobRule, Streak

EMPTY_INPUT = declare("empty_input", Meaning(Relation.CAUSE, spoils=True))


@dataclass
class EmptyShards(JobRule):
    NAME = "empty_shards"
    FINDS = "shard after shard with no rows in it"

    empty: Streak = field(default_factory=Streak)

    def read(self, line, effect):
        if line.body.endswith(": 0 rows"):
            self.empty.extend(line)
        else:
            self.empty.end(line)
        return self.empty.count >= 3

    def findings(self, job):
        if self.empty.count < 3:
            return []
        return [self.empty.finding(EMPTY_INPUT, Strength.CERTAIN, "the shards are empty")]
"""

SESSION_RULE = """
from dataclasses import dataclass

from runtend.detect.findings import Finding, Strength
from runtend.detect.rule_settings import RepeatSettings
from runtend.detect.sessions.rules.rule import SessionRule, show


@dataclass
class ForcePushes(SessionRule[RepeatSettings]):
    NAME = "force_pushes"
    FINDS = "one forced push after another"
    DEFAULTS = RepeatSettings(times=2)
    ADVICE = "Find out who else pushes to these branches."

    def finding(self, agent, settings):
        pushes = [step for step in agent.progress.steps if "push --force" in step.shown]
        if len(pushes) < self.settings_in(settings).times:
            return None
        return Finding(self.NAME, Strength.CERTAIN, "pushes keep being forced", show(pushes))
"""

PRINT_THE_SETTINGS_PAGE = """
import os
from pathlib import Path

import fakeredis

from tests.support.scenario import Scenario

monitor = Scenario(fakeredis.FakeRedis(decode_responses=True), Path(os.environ["RUNTEND_HOME"]))
monitor.headers("lead", admin=True)
print(monitor.api.post("/login", data={"token": "token-of-lead", "then": "/settings"}).text)
"""


def add_rule(package, engine, name, class_name, source):
    rules = package / "detect" / engine / "rules"
    (rules / f"{name}.py").write_text(source)

    its_import = f"from runtend.detect.{engine}.rules.{name} import {class_name}\n"
    row = f"    {name}: {class_name} = field(default_factory={class_name})\n"
    table = rules / "__init__.py"
    text = table.read_text().replace("\n@dataclass\n", f"{its_import}\n@dataclass\n")
    table.write_text(text.replace("\n    def __iter__", f"{row}\n    def __iter__"))


@pytest.fixture(scope="module")
def python(tmp_path_factory):
    """Runs Python on the copy that has both rules, and returns what it prints."""
    folder = tmp_path_factory.mktemp("installed")
    package = shutil.copytree(Path(runtend.__file__).parent, folder / "runtend")
    add_rule(package, "jobs", "empty_shards", "EmptyShards", JOB_RULE)
    add_rule(package, "sessions", "force_pushes", "ForcePushes", SESSION_RULE)

    def run(*arguments, **variables):
        environment = os.environ | variables | {"PYTHONPATH": f"{folder}{os.pathsep}{REPOSITORY}"}
        return subprocess.check_output([sys.executable, *arguments], cwd=folder, env=environment, text=True)

    return run


@pytest.fixture
def log(tmp_path):
    file = tmp_path / "job.log"
    file.write_text("shard a: 512 rows\nshard b: 0 rows\nshard c: 0 rows\nshard d: 0 rows\n")
    return file


@pytest.fixture
def transcript(tmp_path):
    file = tmp_path / "events.jsonl"
    with file.open("w") as lines:
        for branch in ("main", "docs", "release"):
            given = {"command": f"git push --force origin {branch}"}
            event = {"type": "tool_result", "tool": "bash", "input": given, "ok": True, "output": f"updated {branch}"}
            print(json.dumps(event), file=lines)
    return file


def replay(python, form, file, **variables):
    printed = python("-m", "runtend", "replay", form, file, "--json", **variables)
    return [json.loads(line) for line in printed.splitlines()]


def test_the_job_rule_speaks(python, log):
    (reminder,) = replay(python, "log", log)
    assert (reminder["kind"], reminder["cause"]) == ("reminder", "empty_input")
    assert "shard d: 0 rows" in reminder["evidence"]


def test_the_job_rule_can_be_switched_off(python, log):
    assert replay(python, "log", log, RUNTEND_WATCH__EMPTY_SHARDS__ENABLED="false") == []


def test_the_session_rule_speaks(python, transcript):
    (steer,) = replay(python, "session", transcript)
    assert (steer["kind"], steer["cause"], steer["event"]) == ("steer", "force_pushes", 1)


def test_the_session_rule_follows_its_own_setting(python, transcript):
    (steer,) = replay(python, "session", transcript, RUNTEND_SUPERVISOR__FORCE_PUSHES__TIMES="3")
    assert steer["event"] == 2


def test_the_session_rule_can_be_switched_off(python, transcript):
    assert replay(python, "session", transcript, RUNTEND_SUPERVISOR__FORCE_PUSHES__ENABLED="false") == []


def test_both_rules_are_on_the_settings_page_in_their_own_words(python):
    page = python("-c", PRINT_THE_SETTINGS_PAGE)
    assert 'for="watch.empty_shards.enabled">Report shard after shard with no rows in it' in page
    assert 'for="supervisor.force_pushes.enabled">Steer on one forced push after another' in page
    assert 'for="supervisor.force_pushes.times">How many times it takes, for one forced push after another' in page
