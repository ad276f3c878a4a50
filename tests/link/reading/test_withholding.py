"""Output that was sent into a filter or a data file: its faults are reported, and its data stays."""

from pathlib import Path

import pytest

from runtend.link.processes.files.recognising import is_plainly_a_log
from runtend.link.reading.feed import Feed
from runtend.link.reading.intake import Intake
from runtend.protocol.events import Output
from runtend.text.output.stand_ins import IN_WORDS, for_a_reader
from runtend.text.secrets import Redactor
from tests.support.logs import causes, replayed

ROWS = [
    "Quill Ashby,quill@example.com,555-0142",
    "17,Quill Ashby,FAILED,4111111111111111",
    "Quill Ashby\t1984-03-02\terror\tretrying",
    '{"name": "Quill", "note": "No space left on device", "status": "ERROR"}',
    "('Quill', 'payment failed', 12.5)",
    "['Quill', 'permission denied']",
    "<login user='Quill' result='failed'/>",
    "INSERT INTO logs VALUES (1, 'Quill: out of memory');",
    "| 17 | Quill | FATAL |",
    "quill@example.com,my laptop says No space left on device",
    "FAILED,Quill",
    "FAILED Quill Ashby 555-0142",
    "user Quill Ashby status failed",
    "mail to Quill timed out",
    "item 5: Quill Ashby",
    "Quill Ashby score=88 attempt 3",
    "quill.rewards@example.com 5550142",
    "Quill was skipped, falling back to post",
    "    Quill Ashby",
    '  File "Quill.txt", line 3',
]
CRASH = [
    "Traceback (most recent call last):",
    '  File "export.py", line 9, in <module>',
    "    save(Quill)",
    "KeyError: 7",
]


def sent(text):
    intake = Intake("w", Redactor())
    Feed(intake, "piped output", private=True).read(text.encode())
    return [line for event in intake.events if isinstance(event, Output) for line in (*event.lines, event.pending)]


@pytest.mark.parametrize("end", ["\n", ""], ids=["ended", "unfinished"])
@pytest.mark.parametrize("row", ROWS)
def test_a_row_of_data_stays(row, end):
    lines = sent(row + end)
    assert any(lines)
    assert [line for line in lines if "quill" in line.lower() or "555" in line.partition("(withheld")[0]] == []


def test_rows_that_hold_the_words_of_errors_raise_no_alarm():
    assert causes([*ROWS[:11]] * 30, private=True) == []


@pytest.mark.parametrize(
    ("line", "measures"),
    [
        ("Quill: epoch 2 step 10/100 loss=0.51 lr=1e-4", "epoch 2 step 10/100 loss=0.51 lr=1e-4"),
        ("[rank3] Quill loss: nan", "[rank3] loss=nan"),
        ("imported 4000 rows for Quill", "(withheld"),
    ],
)
def test_counters_and_metrics_leave_without_the_rest_of_their_line(line, measures):
    assert sent(f"{line}\n")[0].startswith(measures)


def test_a_missing_cost_in_a_table_of_orders_is_no_metric():
    orders = ["item,customer,cost", "1,Quill,20.5", *(f"{n},Quill,nan" for n in range(2, 30))]
    assert (causes(orders, private=True), "20.5" in str(sent("\n".join(orders)))) == ([], False)


@pytest.mark.parametrize("data", [bytes(range(128, 256)) * 9, bytes(512) + b"\nNo space left on device\n"])
def test_of_an_archive_the_monitor_learns_only_that_it_grows(data):
    intake = Intake("w", Redactor())
    feed = Feed(intake, "stdout", private=True)
    feed.read(data)
    feed.finish()
    opened, output = intake.events
    assert (opened.condition, [for_a_reader(line) for line in output.lines]) == ("ok", [IN_WORDS])


def test_of_a_table_only_the_metrics_leave():
    assert sent("step,owner,loss\n3,Quill,nan\n")[1] == "step=3 loss=nan"


@pytest.mark.parametrize(
    ("lines", "cause"),
    [
        ([f"step {n} loss {'nan' if n > 3 else 1} for Quill" for n in range(9)], "nan_loss"),
        (CRASH, "fatal_error"),
        (["OSError: [Errno 28] No space left on device"], "disk_full"),
        (["2026-01-05 12:00:01,120 | ERROR | root | OSError: [Errno 28] No space left on device"], "disk_full"),
        (["Segmentation fault (core dumped) ./sim --gpus 0,1,2"], "fatal_error"),
        (["Quill: connection refused, retrying"] * 60, "retry_loop"),
        (["PASS Quill: waiting for file changes..."], "waiting_for_input"),
    ],
)
def test_a_fault_among_the_rows_is_reported_without_them(lines, cause):
    (message,) = replayed([*ROWS[:11], *lines], private=True)
    assert (message.cause, "Quill" in message.text, "withheld" in message.text) == (cause, False, False)


@pytest.mark.parametrize(
    "lines",
    [
        ["RuntimeError: CUDA out of memory", "Quill: falling back to the CPU"],
        ["ValueError: bad row", *(f"Quill {n}" for n in range(20))],
        [*(f"pod Quill-{n} cannot be scheduled" for n in range(90)), "all placed"],
        [*(f"Quill {n}" for n in range(20)), *["job: Quill", "status: running"] * 150],
    ],
    ids=["handled", "survived", "each about another item", "polling"],
)
def test_what_the_rules_cannot_read_still_excuses_an_error(lines):
    assert causes(lines, private=True) == []


@pytest.mark.parametrize(
    "name", ["train.log", "nohup.out", "slurm-12_3.out", "job.err", "log", "run_log.txt", "a.log.1"]
)
def test_a_log_is_known_by_its_name(tmp_path, name):
    assert is_plainly_a_log(tmp_path / name)


@pytest.mark.parametrize(
    "name",
    ["passwords.txt", "credentials", "kubeconfig", "blog.sql", "logins.xml", "catalog.txt", "logins.txt", "db.out"],
)
def test_any_other_file_may_hold_data(tmp_path, name):
    assert not is_plainly_a_log(tmp_path / name)


def test_an_out_file_is_a_log_when_it_has_standard_error_in_it_or_beside_it(tmp_path):
    (tmp_path / "job.err").touch()
    assert is_plainly_a_log(tmp_path / "job.out")
    assert is_plainly_a_log(Path("other.out"), {1, 2})
