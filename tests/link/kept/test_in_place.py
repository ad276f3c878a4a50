import gzip
import os
import time

import pytest

from runtend.link.kept import in_place
from runtend.link.kept.output import last_lines, matching
from runtend.link.kept.parts import TextBlock, UnreadableError
from runtend.protocol.events import Ended
from runtend.text.patterns import LinePattern


def watched(keeping, log, written, before=b""):
    """Watch a job that appends to a log."""
    log.write_bytes(before)
    watch = keeping.watch()
    watch.add_logs([str(log)], before_job=True)
    keeping.start(watch)
    with log.open("ab") as file:
        file.write(written)
    watch.end(Ended(watch=watch.id, at=time.time(), how="exited", exit_code=0))
    watch.intake.keeper.wait()


@pytest.fixture
def log(tmp_path):
    return tmp_path / "job.log"


def test_a_log_is_not_copied_and_only_the_jobs_part_is_read_masked(keeping, log):
    watched(keeping, log, b"mine\nDB_PASSWORD=Xk29fjs8Qw1z\n", before=b"an earlier run's\n")
    with log.open("a") as file:
        file.write("a later run's\n")
    assert keeping.lines() == ["mine", "DB_PASSWORD=[redacted]"]
    assert [path.name for path in keeping.store.folder_of("w-1").iterdir()] == ["about.json"]


def test_a_packed_log_is_read(keeping, log):
    watched(keeping, log, gzip.compress(b"one\ntwo\n"))
    assert keeping.lines() == ["one", "two"]


def test_a_log_that_a_later_run_has_written_anew_is_not_taken_for_this_jobs(keeping, log):
    watched(keeping, log, b"mine\n")
    log.write_text("another run's output\n")
    with pytest.raises(UnreadableError, match="written anew"):
        keeping.lines()


def test_a_log_that_has_gone_is_said_to_have_even_if_a_fifo_has_its_name(keeping, log):
    watched(keeping, log, b"mine\n")
    log.unlink()
    os.mkfifo(log)
    with pytest.raises(UnreadableError, match="deleted or replaced"):
        keeping.lines()


def test_a_log_is_read_only_for_a_reader_that_may(keeping, log):
    watched(keeping, log, b"mine\n")
    with pytest.raises(UnreadableError, match="outside the folders"):
        keeping.lines(may_read=lambda _: False)


def test_a_long_logs_end_is_read_with_its_true_numbers_and_without_reading_it_all(keeping, log, monkeypatch):
    monkeypatch.setattr(in_place, "LONG_BYTES", 0)
    monkeypatch.setattr(in_place, "READ_BYTES", 1000)
    watched(keeping, log, b"".join(b"line %d\n" % number for number in range(1, 5001)))
    _, file = keeping.output().parts()
    file.skip_to_the_last(2)
    blocks = list(file.read())
    assert blocks[0].first > 4000
    assert last_lines(blocks, 2) == [TextBlock(4999, b"line 4999\nline 5000\n")]


@pytest.mark.parametrize(
    ("pattern", "found"),
    [
        ("^line 4000$", [TextBlock(4000, b"line 4000\n")]),
        ("hunter", []),
        ("redacted", [TextBlock(5102, b"  [redacted]\n")]),
    ],
)
def test_a_search_finds_only_what_masking_leaves(keeping, log, monkeypatch, pattern, found):
    monkeypatch.setattr(in_place, "READ_BYTES", 10)  # So the secret's name is in a piece that is passed over.
    lines = [f"line {number}" for number in range(1, 5101)]
    watched(keeping, log, "\n".join([*lines, "password: |", "  hunter two", "done\n"]).encode())
    _, file = keeping.output().parts()
    file.look_for(LinePattern(pattern))
    assert list(matching(file.read(), LinePattern(pattern))) == found
