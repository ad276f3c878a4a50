"""Slurm's answers here were recorded from a one-node cluster of Slurm 24.11.5 with slurmdbd, unless a test says not."""

import json
import os
import sys

import pytest

from runtend.detect.jobs.telling.endings import ending
from runtend.errors import RuntendError
from runtend.link.sources import slurm
from runtend.link.sources.slurm import SlurmJob
from runtend.system.home import Home

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="the stand-ins are scripts")

PROGRAM = f"""#!{sys.executable} -IS
import json, os, sys
with open(sys.argv[0] + ".asked", "w") as asked:
    json.dump([sys.argv[1:], dict(os.environ)], asked)
print(open(sys.argv[0] + ".answer").read())
"""
REST = "train|ada|node1|/w|(null)|/w/slurm-%j.out|(null)|1798792570|"


class Cluster:
    def __init__(self, folder):
        self._folder = folder
        for name in ("squeue", "sacct", "scancel"):
            (folder / name).write_text(PROGRAM)
            (folder / name).chmod(0o755)
            (folder / f"{name}.answer").touch()

    def job(self, name):
        return SlurmJob(name, Home(self._folder / "home"), self._folder)

    def queues(self, *rows):
        """Each row is JobID, ArrayJobID, ArrayTaskID, State, Reason, TimeLeft, RestartCnt and exit_code."""
        text = "\n".join(f"{row}|{REST}" for row in rows)
        (self._folder / "squeue.answer").write_text(text.replace("|", "\x1f"))

    def accounts(self, *rows):
        (self._folder / "sacct.answer").write_text("\n".join(rows))

    def asked(self, program):
        return json.loads((self._folder / f"{program}.asked").read_text())


@pytest.fixture
def cluster(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setattr(slurm, "EVERY_S", 0)
    return Cluster(tmp_path)


def told(end):
    return ending(end.as_event("w", at=0)).words


@pytest.mark.parametrize(
    ("exit_code", "words"),
    [
        ("3:0", "failed with exit status 3"),
        ("0:11", "was killed by SIGSEGV"),
        ("0:9", "was killed by SIGKILL"),
        ("137:0", "was killed by SIGKILL"),
        # `_print_job_exit_code` in src/squeue/print.c prints nothing for NO_VAL, and any number as the signal.
        ("", "failed (Slurm: FAILED, exit code 0:0)"),
        ("0:53", "failed (Slurm: FAILED, exit code 0:53)"),
        # In 22.05, the same function prints the number that `wait` gave.
        ("768", "failed with exit status 3"),
        ("139", "was killed by SIGSEGV"),
    ],
)
def test_a_failed_job_ends_with_its_status_or_its_signal(cluster, exit_code, words):
    cluster.queues(f"2|2|N/A|FAILED|NonZeroExitCode|UNLIMITED|0|{exit_code}")
    assert told(cluster.job("2").look()) == words


@pytest.mark.parametrize(
    ("row", "hopeless", "reason"),
    [
        ("SPECIAL_EXIT|JobHeldUser|UNLIMITED|1|42:0", True, "requeued and held after exit status 42"),
        ("SPECIAL_EXIT|job requeued in held state|UNLIMITED|1|0:0", True, "requeued and held"),
        ("PENDING|job requeued in held state|UNLIMITED|1|0:0", True, "job requeued in held state"),
        ("PENDING|JobHeldUser|UNLIMITED|0|0:0", False, "JobHeldUser"),
        ("STOPPED|None|UNLIMITED|0|0:0", False, ""),
        # This one follows `fed_mgr_job_revoke` in src/slurmctld/fed_mgr.c.
        ("REVOKED|None|UNLIMITED|0|0:0", False, "on another cluster of the federation"),
    ],
)
def test_a_job_that_does_not_run_is_waiting(cluster, row, hopeless, reason):
    cluster.queues(f"6|6|N/A|{row}")
    state = cluster.job("6").look()
    assert (state.waiting, state.hopeless, state.reason) == (True, hopeless, reason)


def test_a_restart_is_not_counted_until_it_is_known_whether_the_job_is_held(cluster):
    job = cluster.job("6")
    restarts = []
    for row in ("RUNNING|None|UNLIMITED|0", "COMPLETING|None|UNLIMITED|1", "SPECIAL_EXIT|JobHeldUser|UNLIMITED|1"):
        cluster.queues(f"6|6|N/A|{row}|0:0")
        restarts.append(job.look().restarts)
    assert restarts == [0, 0, 1]


def test_an_array_with_one_held_task_can_still_start(cluster):
    cluster.queues("17|10|0|SPECIAL_EXIT|JobHeldUser|UNLIMITED|1|42:0", "10|10|1|PENDING|Resources|UNLIMITED|0|0:0")
    assert not cluster.job("10").look().hopeless


def test_hidden_partitions_are_asked_for_and_the_users_own_filters_are_dropped(cluster, monkeypatch):
    """`_pack_job` in src/slurmctld/job_mgr.c hides such a job without --all, from all but an admin."""
    monkeypatch.setenv("SQUEUE_PARTITION", "gpu")
    monkeypatch.setenv("SCANCEL_NAME", "other")
    cluster.queues("7|7|N/A|RUNNING|None|UNLIMITED|0|0:0")
    job = cluster.job("7")
    job.look()
    job.stop()
    arguments, environ = cluster.asked("squeue")
    assert "--all" in arguments
    assert "SQUEUE_PARTITION" not in environ
    assert "SCANCEL_NAME" not in cluster.asked("scancel")[1]


ARRAY = ("10_0|17|COMPLETED|0:0", "10_1|19|FAILED|1:0", "10_2|20|COMPLETED|0:0", "10_3|10|FAILED|1:0")


def test_each_task_of_an_array_that_ended_unseen_gets_its_own_end(cluster):
    waiting = [f"10|10|{index}|PENDING|JobArrayTaskLimit|UNLIMITED|0|0:0" for index in (1, 2, 3)]
    cluster.queues("17|10|0|RUNNING|None|UNLIMITED|0|0:0", *waiting)
    job = cluster.job("10")
    job.look()
    cluster.queues()
    cluster.accounts(*ARRAY)
    assert told(job.look()) == "has ended, and 2 of 4 tasks failed: FAILED 1, 3"


def test_tasks_that_left_the_queue_before_the_first_look_count(cluster):
    cluster.queues("20|10|2|COMPLETED|None|UNLIMITED|0|0:0")
    cluster.accounts(*ARRAY[:3])
    assert told(cluster.job("10").look()) == "has ended, and 1 of 3 tasks failed: FAILED 1"


@pytest.mark.parametrize(
    ("name", "rows", "words"),
    [
        ("3", ["3|3|FAILED|0:11"], "was killed by SIGSEGV"),
        ("10_2", ARRAY, "ended with exit status 0"),
        ("19", ARRAY[1:2], "failed with exit status 1"),
        ("11_6", ["11_0|18|CANCELLED by 0|0:0", "11_[3,6,9%1]|11|CANCELLED by 0|0:0"], "was cancelled"),
        ("12_198", ["12_[0-200:2]|12|CANCELLED by 0|0:0"], "was cancelled"),
    ],
)
def test_a_job_that_ended_while_its_session_was_closed_is_found_in_the_accounts(cluster, name, rows, words):
    cluster.accounts(*rows)
    assert told(cluster.job(name).look()).startswith(words)


def test_a_job_that_was_submitted_during_another_links_slow_query_is_found(cluster, monkeypatch):
    monkeypatch.setattr(slurm, "EVERY_S", 600)
    submitted = []
    with monkeypatch.context() as slow:
        slow.setattr(slurm, "queued_tasks", lambda _: submitted.append(cluster.job("7")) or [])
        with pytest.raises(RuntendError):
            cluster.job("1").look()
    cluster.queues("7|7|N/A|RUNNING|None|UNLIMITED|0|0:0")
    assert submitted[0].look().state == "RUNNING"


def test_an_array_has_not_ended_while_the_accounts_list_live_tasks_that_the_queue_never_did(cluster, monkeypatch):
    monkeypatch.setattr(slurm, "SEARCH_EVERY_S", 0)
    cluster.accounts("10_0|17|COMPLETED|0:0", "10_1|19|RUNNING|0:0", "10_[2-3]|10|PENDING|0:0")
    job = cluster.job("10")
    for _ in range(2):
        with pytest.raises(RuntendError, match="has not ended"):
            job.look()
    cluster.accounts(*ARRAY)
    assert told(job.look()) == "has ended, and 2 of 4 tasks failed: FAILED 1, 3"


def test_the_accounts_are_asked_for_the_users_own_jobs_in_the_whole_federation(cluster):
    """These rows follow `parse_command_line` and `_remove_duplicate_fed_jobs` in src/sacct/options.c."""
    cluster.queues("67108870|67108870|N/A|REVOKED|None|UNLIMITED|0|0:0")
    job = cluster.job("67108870")
    job.look()
    cluster.queues()
    cluster.accounts("67108870|67108870|FAILED|3:0", "67108870|67108870|REVOKED|0:0")
    assert told(job.look()) == "failed with exit status 3"
    assert {f"--user={os.getuid()}", "--federation"} <= set(cluster.asked("sacct")[0])


def test_a_job_that_only_the_accounts_call_running_has_ended(cluster):
    cluster.queues("7|7|N/A|RUNNING|None|UNLIMITED|0|0:0")
    job = cluster.job("7")
    job.look()
    cluster.queues()
    cluster.accounts("7|7|RUNNING|0:0")
    assert told(job.look()) == "ended, exit status unknown"
    with pytest.raises(RuntendError, match="no Slurm job 7"):
        cluster.job("7").look()


@pytest.mark.parametrize(
    ("command", "output"),
    [("sbatch -M far a.sh", "Submitted batch job 21 on cluster far\n"), ("sbatch -M far --parsable a.sh", "21;far\n")],
)
def test_a_job_on_another_cluster_is_not_taken_for_this_clusters_job_of_that_id(cluster, monkeypatch, command, output):
    monkeypatch.setattr(slurm, "EVERY_S", 600)
    cluster.queues("21|21|N/A|FAILED|NonZeroExitCode|UNLIMITED|0|3:0")
    cluster.job("21").look()
    cluster.queues("21|21|N/A|RUNNING|None|UNLIMITED|0|0:0")
    (name,) = SlurmJob.submitted_ids(command, output)
    job = cluster.job(name)
    assert job.look().state == "RUNNING"
    job.stop()
    assert "--clusters=far" in cluster.asked("squeue")[0]
    assert cluster.asked("scancel")[0] == ["--clusters=far", "21"]
