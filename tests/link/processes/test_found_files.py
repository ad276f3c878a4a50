"""Logs and metrics that nobody named."""

import os
import sys

import pytest

from tests.support.tensorboard import event
from tests.support.waiting import eventually

NAN_LINES = "print('step=1 loss=2.0'); [print(f'step={n} loss=nan', flush=True) for n in (2, 3, 4)]; input()"
CSV = "step,loss\n1,2.0\n2,nan\n3,nan\n4,nan\n"
JSONL = "".join(f'{{"step": {n}, "loss": NaN}}\n' for n in range(4))
EVENTS = b"".join(event(n, loss=float("nan")) for n in range(4))
CHATTY = "while True: input(); print('a chatty job ' * 9, flush=True)"
APPENDS = (
    "print('step,loss', file=open('m.csv', 'a'))\n"
    "for n in range(99): input(); print(f'{n},nan', file=open('m.csv', 'a')); print(flush=True)"
)


def step(process):
    process.stdin.write(b"\n")
    process.stdin.flush()
    process.stdout.readline()


def writer(name, content, *, closes=False):
    data = content
    if isinstance(content, str):
        data = content.encode()
    return f"""
        import os
        os.makedirs("runs/a", exist_ok=True)
        input()
        file = open(f{name!r}, "ab", buffering=0)
        file.write({data!r})
        {"file.close()" * closes}
        print(flush=True)
        input()
    """


def causes(watched):
    return [message.cause for message in watched.messages]


@pytest.mark.parametrize("redirect", ["> out.txt", "> log", "> run.data 2>&1", "| tee run.log | tail -1"])
def test_redirected_output_is_read(job, redirect):
    watched = job(NAN_LINES, f"{{python}} job.py {redirect}").settle().advance(10)
    assert causes(watched) == ["nan_loss"]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("runs/a/out.csv", CSV),
        ("runs/a/out.CSV", "\ufeff" + CSV.replace("\n", "\r\n")),
        ("runs/a/out.csv", "# seed: 7\n" + CSV),
        ("runs/a/out.jsonl", JSONL),
        ("runs/a/events.out.tfevents.1700000000.box.{os.getpid()}.0", EVENTS),
        ("runs/a/events.out.tfevents.1700000000.box", EVENTS),
    ],
    ids=["csv", "csv with a BOM", "csv with a comment", "jsonl", "tensorboard", "tensorboardX"],
)
def test_a_nan_in_a_metric_file_that_is_closed_between_writes_is_told_within_50_s(job, name, content):
    watched = job(writer(name, content, closes=True)).settle().advance(4)
    watched.tell()
    assert causes(watched.advance(20)) == ["nan_loss"]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("predictions.csv", "id,label,loss\n1,a,nan\n2,b,nan\n3,c,nan\n"),
        ("prices.csv", "step,cost\n1,nan\n2,nan\n3,nan\n"),
        ("scored.jsonl", f'{{"step": 1, "loss": 1, "text": "{"private " * 9}"}}\n'),
        ("model.ckpt", "No space left on device\n"),
        ("000003.log", "\0\0No space left on device\n"),
        ("config.log", "No space left on device\n"),
    ],
)
def test_data_is_never_followed(job, name, content):
    watched = job(writer(name, content)).settle()
    watched.tell()
    assert (watched.advance(20).files, watched.messages) == ([], [])


def test_of_output_that_may_be_data_only_the_metrics_are_sent(job):
    watched = job("print('a private row');" + NAN_LINES, "{python} job.py > dump.sql").settle().advance(20)
    assert (causes(watched), "private" in str(watched.watch.tail)) == (["nan_loss"], False)


def test_a_fault_that_a_flood_had_buried_before_its_file_was_found_is_told(job):
    source = "print('No space left on device'); print('copied a file\\n' * 200_000, flush=True); input()"
    assert causes(job(source, "{python} job.py > job.log").settle().advance(10)) == ["disk_full"]


def test_what_an_earlier_run_left_in_a_file_is_no_news(job, tmp_path):
    (tmp_path / "job.log").write_text("OSError: No space left on device\n")
    (tmp_path / "metrics.csv").write_text(CSV)
    watched = job("import os; os.write(1, b'starting\\n'); input()", "{python} job.py >> job.log").settle().advance(20)
    assert (watched.files, watched.messages) == (["job.log"], [])


def test_another_jobs_metrics_in_the_same_folder_are_not_this_ones(job, spawn, tmp_path):
    (tmp_path / "other.py").write_text(APPENDS)
    watched = job(CHATTY).settle()
    other = spawn(f"exec {sys.executable} other.py")

    def both_work():
        step(other)
        watched.tell()

    assert (watched.advance(60, both_work).files, watched.messages) == ([], [])


def test_a_bystander_in_the_folder_does_not_hide_the_jobs_metrics(job, spawn):
    spawn("exec sleep 900")
    watched = job(APPENDS).settle()
    assert causes(watched.advance(40, watched.tell)) == ["nan_loss"]


def test_what_a_test_suite_makes_its_children_log_is_not_read(job, tmp_path):
    (tmp_path / "pytest").write_text("import os; os.system('(echo No space left on device; sleep 900) > case.log')")
    watched = job(command="{python} pytest > suite.log 2>&1").settle(3).advance(20)
    assert (watched.files, watched.messages) == (["suite.log"], [])


def test_lines_are_not_read_twice(job, tmp_path):
    assert job(NAN_LINES, "{python} job.py | tee run.log").settle(3).advance(10).files == []
    watched = job(NAN_LINES, "{python} job.py > a.log", logs=[str(tmp_path / "a.log")]).settle().advance(10)
    assert watched.watch.sources[str(tmp_path / "a.log")].lines == 4


def test_a_found_file_that_is_deleted_brings_no_notice(job, tmp_path):
    watched = job("print('hello', flush=True); input()", "{python} job.py > a.log").settle().advance(10)
    eventually(lambda: watched.advance(2).files)
    (tmp_path / "a.log").unlink()
    assert (watched.advance(10).files, watched.messages) == ([], [])


@pytest.mark.parametrize("limit", [{"link": {"find_files": False}}, {"may_read": lambda path: False}])
def test_the_setting_and_the_readable_roots_are_heeded(job, limit):
    watched = job(NAN_LINES, "{python} job.py > a.log", **limit).settle().advance(10)
    assert (watched.files, watched.messages) == ([], [])


def test_a_neighbours_metrics_do_not_become_this_jobs_when_the_neighbour_ends(job, spawn, tmp_path):
    (tmp_path / "other.py").write_text(APPENDS)
    watched = job(CHATTY).settle()
    for _ in range(3):  # A sweep, whose runs append to one file.
        other = spawn(f"exec {sys.executable} other.py")
        for _ in range(3):
            step(other)
            watched.advance(6, watched.tell)
        step(other)
        other.kill()
        other.wait()
    assert (watched.advance(30, watched.tell).files, watched.messages) == ([], [])


def test_what_a_short_command_wrote_between_two_looks_is_not_this_jobs(job, tmp_path):
    watched = job(CHATTY).settle()
    for runs in (1, 2):
        watched.advance(30, watched.tell)
        (tmp_path / "m.csv").write_text(CSV + "5,nan\n" * runs)
    assert (watched.advance(30, watched.tell).files, watched.messages) == ([], [])


def test_a_chatty_jobs_metrics_are_told_within_50_s_while_an_agent_polls_it(job, spawn):
    watched = job(APPENDS.replace("print(flush", "print('a chatty job ' * 9, flush")).settle()
    for _ in range(4):
        poll = spawn("exec sleep 900")
        watched.advance(10, watched.tell)
        poll.kill()
        poll.wait()
    assert causes(watched) == ["nan_loss"]


@pytest.mark.parametrize(("name", "content"), [("old.log", "No space left on device\n"), ("metrics.csv", CSV)])
def test_files_that_are_only_being_copied_are_not_read(job, tmp_path, name, content):
    os.mkfifo(tmp_path / "remote")
    watched = job(command=f"cp remote {name}; true").settle(2).advance(4)
    with (tmp_path / "remote").open("w", buffering=1) as remote:
        watched.advance(40, lambda: (remote.write(content), watched.settle(2)))
    assert (watched.files, watched.messages) == ([], [])
