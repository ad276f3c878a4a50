"""What an agent's command leaves running, under a real link and monitor, with the test playing the host."""

import json
import shlex
import subprocess
import sys

import pytest

from runtend.link.bridge.saved_watches import SavedWatches
from runtend.link.records.jobs import job_records
from runtend.system.home import Home
from tests.release.agent import Agent
from tests.support.escapes import SERVER, Strays
from tests.support.machine import Machine
from tests.support.model import TRAINER
from tests.support.waiting import eventually

pytestmark = pytest.mark.xdist_group("getting-away")
PYTHON = shlex.quote(sys.executable)
TRAIN = f"nohup {PYTHON} train.py order > run.log 2>&1 &"
SERVE = f"{PYTHON} serve.py > serve.log 2>&1 &"


class Shell(Agent):
    """An agent whose commands really run."""

    def __init__(self, machine, folder, session):
        super().__init__(machine, sys.executable, session, cwd=folder)
        self.id = session
        self.machine = machine
        self.folder = folder
        self.status()

    def start(self, command, **variables):
        env = self.machine.env | {"DSH_SESSION_ID": self.id, "DSH_SHELL": "1"} | variables
        env = {name: value for name, value in env.items() if value is not None}
        quiet = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.DEVNULL)
        subprocess.run(["bash", "-c", command], cwd=self.folder, env=env, start_new_session=True, **quiet)

    def bash(self, command):
        self.start(command)
        self.returns(command)

    def returns(self, command, output=""):
        result = {"type": "tool_result", "tool": "bash", "input": {"command": command}, "output": output}
        self.say("event", event=result)

    def status(self):
        return eventually(lambda: self.machine.get(f"/v1/sessions/{self.id}"))

    def watch_when(self, condition):
        return self.machine.watch_when(eventually(lambda: self.status()["watches"])[0]["id"], condition)

    def leftovers(self):
        return [left for left in self.machine.status()["leftovers"] if left["session"] == self.id]

    def port(self, log="serve.log"):
        return int(eventually(lambda: (self.folder / log).exists() and (self.folder / log).read_text()).split()[-1])


@pytest.fixture(scope="module")
def machine(tmp_path_factory):
    with Machine(tmp_path_factory.mktemp("machine")) as machine:
        machine.status()
        yield machine


@pytest.fixture
def strays(tmp_path):
    (tmp_path / "train.py").write_text(TRAINER)
    (tmp_path / "serve.py").write_text(SERVER)
    with Strays(tmp_path) as strays:
        yield strays


@pytest.fixture
def agent(machine, tmp_path, strays):
    agent = Shell(machine, tmp_path, tmp_path.name)
    yield agent
    agent.crash()


@pytest.mark.parametrize(
    "command",
    [
        TRAIN,
        f"cd . && setsid {PYTHON} train.py order > run-$$.log & disown",
        f"{PYTHON} train.py order | tee run.log &",
    ],
    ids=["nohup", "setsid", "tee"],
)
def test_a_job_that_gets_away_is_followed(agent, command):
    agent.bash(command)
    agent.watch_when(lambda watch: watch["health"] == "ok")
    (agent.folder / "order").write_text("nan")
    assert "the loss has turned nan" in agent.read("reminder")
    assert len(agent.status()["watches"]) == 1


def test_another_sessions_twin_is_left_alone_and_an_end_alone_is_no_news(agent, strays):
    agent.start(TRAIN.replace("order", "never"), DSH_SESSION_ID="another")
    agent.bash(TRAIN)
    agent.watch_when(lambda watch: watch["sample"])
    (agent.folder / "order").write_text("exit")

    watch = agent.watch_when(lambda watch: watch["outcome"])
    assert (watch["outcome"], watch["messages"], watch["unnoticed"]) == ("unknown", [], False)
    assert (len(agent.status()["watches"]), len(strays.named("train.py"))) == (1, 1)


def test_a_servers_crash_is_told(agent):
    agent.bash(SERVE)
    agent.watch_when(lambda watch: watch["tail"])
    (agent.folder / "crash").touch()
    assert "the database has gone away" in agent.read("reminder")
    assert agent.watch_when(lambda watch: watch["outcome"])["outcome"] == "failed"


def test_of_the_jobs_that_are_gone_when_their_calls_return_only_an_unseen_crash_is_told(agent):
    def launch(name, source, *, redirect=">", output=""):
        command = f"cd api && nohup {PYTHON} -c '{source}' {redirect} {name}.log 2>&1 &"
        agent.start(f"{command} wait")
        agent.returns(command, output)

    (agent.folder / "api").mkdir()
    (agent.folder / "api/appended.log").write_text("ModuleNotFoundError: No module named 'yesterday'\n")
    launch("appended", "print(1)", redirect=">>")
    launch("done", "print(1)")
    launch("shown", "import shown", output="ModuleNotFoundError: No module named 'shown'")
    launch("crashed", "import flusk")

    assert "No module named 'flusk'" in agent.read("reminder")
    watch = agent.watch_when(lambda watch: watch["outcome"])
    assert (watch["outcome"], len(watch["messages"]), len(agent.status()["watches"])) == ("failed", 1, 1)


def test_a_server_that_the_agent_kills_is_no_news_whatever_it_prints(agent):
    agent.bash(SERVE)
    pid = agent.watch_when(lambda watch: watch["tail"])["pid"]
    agent.bash(f"kill {pid}")
    watch = agent.watch_when(lambda watch: watch["outcome"])
    assert (watch["outcome"], watch["messages"]) == ("interrupted", [])
    assert "the event loop was closed" in watch["tail"][-1]


def test_asking_for_a_followed_job_changes_its_watch_and_makes_no_second_one(agent):
    agent.bash(TRAIN)
    name = agent.watch_when(lambda watch: watch["tail"])["id"]
    assert name in agent.call("watch_job", purpose="fit", log_paths=[str(agent.folder / "run.log")])
    (agent.folder / "order").write_text("exit")
    assert "exit status unknown" in agent.read("reminder")


def test_a_watch_that_the_agent_starts_by_the_pid_takes_its_place(machine, agent):
    agent.bash(TRAIN)
    followed = agent.watch_when(lambda watch: watch["tail"])
    machine.start("watch", "--pid", str(followed["pid"]), "--session", agent.id)
    ended = machine.watch_when(followed["id"], lambda watch: watch["outcome"])
    assert (ended["outcome"], ended["messages"]) == ("detached", [])


def test_a_followed_job_keeps_its_watch_when_the_link_is_killed(machine, agent):
    agent.bash(TRAIN)
    name = agent.watch_when(lambda watch: watch["tail"])["id"]
    agent.crash()
    resumed = Shell(machine, agent.folder, agent.id)
    (agent.folder / "order").write_text("nan")
    assert name in resumed.read("reminder")
    resumed.crash()


def test_a_resumed_session_follows_its_job_again_until_it_is_forgotten(machine, agent):
    agent.bash(f"{PYTHON} train.py order | tee run.log &")
    first = agent.watch_when(lambda watch: watch["tail"])["id"]
    agent.say("close")
    eventually(agent.leftovers)

    agent.say("open", cwd=str(agent.folder))
    (second,) = eventually(lambda: [watch["id"] for watch in agent.status()["watches"] if watch["id"] != first])
    machine.watch_when(second, lambda watch: watch["sample"])
    (agent.folder / "order").write_text("nan")
    assert second in agent.read("reminder")

    agent.say("close")
    eventually(agent.leftovers)
    assert machine.call("forget", agent.id).returncode == 0
    assert (agent.leftovers(), job_records(Home(machine.home)).get(second)) == ([], None)


def test_an_unwatched_job_goes_on_gets_no_new_watch_and_can_still_be_stopped(machine, agent, strays):
    agent.bash(TRAIN)
    name = agent.watch_when(lambda watch: watch["tail"])["id"]
    assert machine.call("unwatch", name).returncode == 0
    assert "a person has stopped this watch" in agent.read("notice")
    eventually(lambda: job_records(Home(machine.home)).get(name).unwatched)
    assert "already ended" in machine.call("unwatch", name).stderr

    agent.bash(SERVE.replace("> serve.log", ">> run.log"))
    eventually(lambda: len(agent.status()["watches"]) > 1)
    assert sorted("serve.py" in watch["command"] for watch in agent.status()["watches"]) == [False, True]
    assert machine.call("stop", name).returncode == 0
    assert (len(strays.named("train.py")), len(strays.named("serve.py"))) == (0, 1)


def test_a_hosts_job_that_is_unwatched_is_not_watched_again_by_the_next_link(machine, agent):
    def begin(link, job):
        link.say("job", job=job, command="python train.py", started_at=1, mark=["CALL", job])

    for job in ("first", "second"):
        machine.spawn([sys.executable, agent.folder / "train.py", "never"], {"CALL": job})
    begin(agent, "first")
    name = agent.watch_when(lambda watch: watch["sample"])["id"]
    machine.call("unwatch", name)
    eventually(lambda: not SavedWatches(Home(machine.home), agent.id).load())
    agent.crash()

    resumed = Shell(machine, agent.folder, agent.id)
    begin(resumed, "first")
    begin(resumed, "second")
    eventually(lambda: "second" in [watch["job"] for watch in agent.status()["watches"]])
    assert sorted(watch["job"] for watch in agent.status()["watches"]) == ["first", "second"]
    resumed.crash()


def test_what_an_ended_session_has_left_is_listed_until_it_dies(machine, agent, strays):
    agent.start(f"cd . && {PYTHON} serve.py --token=hunter2hunter2 > serve.log 2>&1 &")
    agent.start(f"{PYTHON} train.py order > /dev/null &", DSH_SHELL=None)  # As the host's own helpers are started.
    port = agent.port()
    assert agent.leftovers() == []

    agent.say("close")
    (left,) = eventually(agent.leftovers)
    agent.crash()
    assert (left["ports"], left["processes"], left["rss"] > 1_000_000) == ([port], 2, True)
    assert ("serve.py" in left["command"], "hunter2" in json.dumps(left)) == (True, False)
    (row,) = [line for line in machine.call("status").stdout.splitlines() if line.startswith(left["id"])]
    assert f" {port} " in row
    assert f"runtend stop {left['id']}" in machine.call("status", left["id"]).stdout

    (agent.folder / "crash").touch()
    eventually(lambda: not agent.leftovers())
    assert "nothing called" in machine.call("stop", left["id"]).stderr
