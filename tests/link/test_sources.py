import os
import re

import pytest

from runtend.core.events import MAX_FILES, Ended, Gap, Heartbeat, Output, SourceChanged
from runtend.link.feed import BURST_BYTES, Intake
from runtend.link.process import ProcessId
from runtend.link.redact import Redactor
from runtend.link.watch import LinkWatch


class Follower:
    def __init__(self, *patterns, before_job=False, process=None, **intake):
        self.now, self.events = 0, []
        self.watch = LinkWatch(Intake("w", Redactor(), **intake), self.now, process)
        self.watch.add_logs([str(pattern) for pattern in patterns], before_job=before_job)

    def of(self, kind, seconds=1):
        for _ in range(2):
            self.now += seconds / 2
            self.events += self.watch.poll(self.now)
        return [event for event in self.events if isinstance(event, kind)]

    def lines(self):
        return [line for event in self.of(Output) for line in event.lines]

    def conditions(self):
        return [event.condition for event in self.of(SourceChanged)]


@pytest.fixture
def log(tmp_path):
    return tmp_path / "job.log"


def append(path, text):
    with path.open("a") as file:
        file.write(text)


def test_a_file_is_missing_until_it_appears_and_is_then_read_from_its_start(log):
    follower = Follower(log)
    assert follower.conditions() == ["missing"]
    log.write_text("one\n")
    follower.lines()
    append(log, "two\n")
    assert (follower.lines(), follower.conditions()) == (["one", "two"], ["missing", "ok"])


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_a_file_with_content_is_read_from_near_its_end(log, encoding):
    log.write_text("".join(f"line {n}\n" for n in range(50_000)), encoding=encoding)
    lines = Follower(log, encoding=encoding).lines()
    assert lines == [f"line {n}" for n in range(50_000 - len(lines), 50_000)]
    assert 100 < len(lines) < 2000


def test_what_an_earlier_run_wrote_is_marked_and_confirms_nothing(log):
    log.write_text("loss=nan\nDONE")
    follower = Follower(log, before_job=True, success=re.compile("DONE"))
    assert [(event.earlier, event.lines) for event in follower.of(Output)] == [(True, ["loss=nan", "DONE"])]
    assert follower.watch.end(Ended(watch="w", at=9, how="exited", exit_code=0))[-1].confirmed is False


@pytest.mark.parametrize("rewritten", ["new\n", "longer than the old one\n"])
def test_truncation_is_named_even_if_the_file_has_grown_again(log, rewritten):
    log.write_text("the old run\n")
    follower = Follower(log)
    log.write_text(rewritten)
    assert (follower.lines(), follower.conditions()) == (["the old run", rewritten.strip()], ["ok", "truncated"])


@pytest.mark.parametrize("pattern", ["job.log", "job.log*"])
def test_rotation_is_named_and_neither_loses_nor_repeats_a_line(log, pattern):
    log.write_text("one\n")
    follower = Follower(log.with_name(pattern))
    append(log, "two\n")
    log.rename(log.with_name("job.log.1"))
    log.write_text("three\n")
    assert follower.lines() == ["one", "two", "three"]
    assert "rotated" in follower.conditions()


def test_a_folder_is_unreadable(tmp_path):
    (event,) = Follower(tmp_path).of(SourceChanged)
    assert (event.condition, event.detail) == ("unreadable", "not a regular file")


def test_an_undecodable_log_is_unreadable_and_names_the_option(log):
    log.write_text("step 1 of the run\n" * 5, encoding="utf-16")
    follower = Follower(log)
    assert "--encoding" in follower.of(SourceChanged)[-1].detail
    assert (follower.conditions()[-1], follower.lines()) == ("unreadable", [])


def test_a_glob_takes_in_files_as_they_appear_up_to_the_limit(tmp_path):
    follower = Follower(tmp_path / "rank*.log")
    assert follower.conditions() == ["missing"]
    for rank in range(MAX_FILES + 3):
        (tmp_path / f"rank{rank}.log").write_text(f"rank {rank}\n")
    assert len(follower.lines()) == MAX_FILES
    assert any("only 64 files" in event.detail for event in follower.of(SourceChanged))


@pytest.mark.parametrize("through", ["file", "pipe"])
def test_a_flood_is_thinned_to_the_newest_output_with_the_gap_counted(log, through):
    log.touch()
    follower = Follower(log)
    pipe = follower.watch.add_pipe("stdout")
    for chunk in ["x" * 99 + "\n"] * 100:
        append(log, chunk * 1000) if through == "file" else pipe.write(chunk.encode() * 1000)
    append(log, "the end\n") if through == "file" else pipe.write(b"the end\n")
    lines = follower.lines()
    read, skipped = sum(len(line) + 1 for line in lines), sum(gap.bytes for gap in follower.of(Gap))
    assert lines[-1] == "the end"
    assert read <= BURST_BYTES
    assert read + skipped == pytest.approx(10_000_008, abs=100)  # The line that the gap cut is dropped.


def test_a_prompt_without_a_line_end_is_sent_and_followed_by_heartbeats(log):
    log.write_text("Proceed? [y/N] ")
    follower = Follower(log)
    assert [event.pending for event in follower.of(Output)] == ["Proceed? [y/N]"]
    assert follower.of(Heartbeat)


def test_a_reused_process_id_is_not_the_job():
    myself = ProcessId.of(os.getpid())
    assert Follower(process=myself).of(Ended) == []
    (ended,) = Follower(process=ProcessId(myself.pid, myself.started - 30)).of(Ended)
    assert (ended.how, ended.exit_code) == ("vanished", None)
