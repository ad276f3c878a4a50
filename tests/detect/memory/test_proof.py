"""Only a finished, successful run shows that something was a fix."""

import pytest

from runtend.detect.memory.proof import is_same_check
from runtend.protocol.events import ToolResult
from runtend.protocol.lessons import Lesson
from runtend.text.normalising.words import clue
from tests.detect.memory.test_harvest import MISSING, harvest
from tests.monitor.test_earlier_runs import rate

TRAIN = "python train.py"
MOVED = "Command running in background with ID: b7. You will be notified when it completes."
FIX = "in train.py, removed `lr = 10` and added `lr = 0.1`"


def returns(session, command, output, exit_code=None):
    session.tell(ToolResult, tool="Bash", input={"command": command}, output=output, exit_code=exit_code)


def diverge_and_stop(session):
    """The reminder releases the wait, so the command's result comes while it still runs."""
    job = session.watch(command=TRAIN, foreground=True)
    job.go_nan()
    returns(session, f"cd /shop && {TRAIN}", MOVED)
    session.call("TaskStop", "stopped", task_id="b7")
    job.end("interrupted")


def run_watched(session, losses):
    job = session.watch(command=TRAIN)
    job.train(losses)
    job.end(exit_code=0)


def fixes(session):
    return [lesson["steps"] for lesson in harvest(session)]


@pytest.mark.parametrize("watched", [True, False])
def test_a_job_that_is_stopped_edited_and_run_to_success_leaves_that_lesson_alone(monitor, watched):
    session = monitor.session()
    diverge_and_stop(session)
    assert fixes(session) == []
    session.edit("lr = 10", "lr = 0.1", path="train.py")
    if watched:
        returns(session, TRAIN, MOVED)
        assert fixes(session) == []
        run_watched(session, [2.0, 1.5, 1.1])
    else:
        returns(session, TRAIN, "", exit_code=0)
    assert fixes(session) == [[FIX]]


def test_a_check_that_writes_files_is_not_its_own_fix(monitor):
    session = monitor.session()
    for _ in range(2):
        session.bash("python job.py", MISSING.format("yaml"), 1)
    session.bash("python job.py", "done", tree_changed=True)
    assert fixes(session) == []


def test_the_script_of_a_watched_job_may_be_written_anew(monitor):
    session = monitor.session()
    diverge_and_stop(session)
    session.call("Write", "written", file_path="train.py", content="lr = 0.1")
    run_watched(session, [2.0, 1.5, 1.1])
    assert fixes(session) == [["wrote train.py: lr = 0.1"]]


@pytest.mark.parametrize(
    ("command", "output"),
    [
        ('pkill -f "python train.py"', ""),
        ('ps aux | grep "python train.py"', "ada 7 python train.py"),
        ("python -m py_compile train.py", ""),
        ("python train.py --help", "usage: train.py"),
        ("python train.py; echo done", "done"),
        ("python train.py > out.log 2>&1", ""),
        ("python train.py", "step=9 loss=inf\ndone"),
    ],
)
def test_a_command_that_does_not_show_a_healthy_run_leaves_the_real_fix_to_be_found(monitor, command, output):
    session = monitor.session()
    diverge_and_stop(session)
    session.edit("lr = 10", "lr = 0.1", path="train.py")
    returns(session, command, output, exit_code=0)
    assert fixes(session) == []
    run_watched(session, [2.0, 1.5, 1.1])
    (steps,) = fixes(session)
    assert steps == ([FIX, command] if command.startswith("pkill") else [FIX])  # To end a process is a change too.


@pytest.mark.parametrize(
    ("now", "same"),
    [
        ("python -m pytest -x", True),
        ("uv run pytest", True),
        ("pip install pytest", False),
        ("pytest --version", False),
    ],
)
def test_a_check_may_be_reworded(now, same):
    assert is_same_check("pytest", now) == same


@pytest.mark.parametrize("watched", [True, False])
def test_a_run_that_diverges_again_and_exits_0_proves_nothing(monitor, watched):
    session = monitor.session()
    diverge_and_stop(session)
    session.edit("lr = 10", "lr = 5", path="train.py")
    if watched:
        run_watched(session, [2.1, 2.0, "nan", "nan", "nan"])
    else:
        returns(session, TRAIN, "step=8 loss=2.0\nstep=9 loss=nan\ndone", exit_code=0)
    assert fixes(session) == []


def test_the_result_of_a_run_that_was_in_trouble_does_not_prove_an_earlier_fix(monitor):
    session = monitor.session()
    for _ in range(2):
        session.bash(TRAIN, MISSING.format("yaml"), 1)
    session.bash("pip install yaml-lib", "Successfully installed")
    session.watch(command=TRAIN, foreground=True).go_nan()
    returns(session, TRAIN, "", exit_code=0)
    assert fixes(session) == []


@pytest.mark.parametrize(
    ("command", "output", "exit_code"),
    [("python job.py", MOVED, None), ("python job.py", "ok", None), ("python job.py &", "", 0)],
)
def test_a_command_that_has_only_started_proves_nothing(monitor, command, output, exit_code):
    session = monitor.session()
    for _ in range(2):
        session.bash("python job.py", MISSING.format("yaml"), 1)
    session.bash("pip install yaml-lib", "Successfully installed")
    returns(session, command, output, exit_code)
    assert fixes(session) == []
    session.bash("python job.py", "done")
    assert fixes(session) == [["pip install yaml-lib"]]


@pytest.mark.parametrize(("exit_code", "learnt"), [(0, [[FIX]]), (1, [])])
def test_a_recovery_counts_once_the_job_has_succeeded(monitor, exit_code, learnt):
    session = monitor.session()
    job = session.watch(command=TRAIN)
    job.go_nan()
    session.edit("lr = 10", "lr = 0.1", path="train.py")
    job.recover()
    session.edit("Setup", "Set-up", path="notes.txt")
    assert fixes(session) == []
    job.end(exit_code=exit_code)
    assert fixes(session) == learnt


def test_trouble_that_was_rated_wrong_needed_no_fix(monitor):
    session = monitor.session()
    job = session.watch(command=TRAIN)
    job.go_nan()
    session.edit("lr = 10", "lr = 0.1", path="train.py")
    rate(monitor, session.read()[0])
    job.end(exit_code=0)
    assert fixes(session) == []


@pytest.mark.parametrize(("evidence", "told"), [(f"`{TRAIN}` succeeded: {MOVED}", False), ("`x` succeeded", True)])
def test_a_stored_lesson_with_no_proof_is_kept_but_not_recommended(monitor, evidence, told):
    lesson = Lesson(id="l", steps=["ran it"], evidence=evidence, clue=clue("step=1 loss=nan"), at=monitor.now)
    monitor.store.lessons.add("ada", [lesson])
    job = monitor.watch()
    job.go_nan()
    assert ("fixed before" in job.session.read()[0].text) == told
    assert monitor.store.lessons.newest("ada") == [lesson]
