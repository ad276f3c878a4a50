import json
import os
import random
import stat
import threading
import time
from types import SimpleNamespace

import pytest
import zstandard

from runtend.errors import RuntendError
from runtend.link.kept import backlog, share
from runtend.link.kept import keeper as keeper_module
from runtend.link.kept.about import FORMAT
from runtend.link.kept.allowance import WorkAllowance
from runtend.link.kept.output import last_lines, matching
from runtend.link.kept.parts import Hole, TextBlock
from runtend.link.kept.store import DAY_S
from runtend.protocol.events import Ended
from runtend.text.patterns import LinePattern
from tests.support.waiting import eventually

FAULT = b"OSError: [Errno 28] No space left on device\n"
MEGABYTE = 1 << 20


def noise(count, seed=0):
    """Lines that hardly compress."""
    numbers = random.Random(seed)
    return b"".join(b"row %d %d %d\n" % (n, numbers.getrandbits(60), numbers.getrandbits(60)) for n in range(count))


def end(keeping, watch):
    watch.end(Ended(watch=watch.id, at=time.time(), how="exited", exit_code=0))
    watch.intake.keeper.wait()


def test_a_watch_keeps_both_outputs_in_order_masked_and_private(keeping):
    watch = keeping.watch()
    stdout = watch.add_pipe("stdout")
    stderr = watch.add_pipe("stderr")
    stdout.write(b"one\nDB_PASS")
    keeping.start(watch)
    stderr.write(b"two\n")
    stdout.write(b"WORD=Xk29fjs8Qw1z\nlast")
    end(keeping, watch)

    assert watch.spec.kept
    assert keeping.lines() == ["one", "two", "DB_PASSWORD=[redacted]", "last"]
    folder = keeping.store.folder_of("w-1")
    assert {stat.S_IMODE(path.stat().st_mode) for path in (folder, folder.parent)} == {0o700}
    assert {stat.S_IMODE(path.stat().st_mode) for path in folder.iterdir()} == {0o600}


def test_a_running_job_is_followed_with_its_unfinished_line(keeping):
    keeper, source = keeping.begin()
    source.write(b"one\ntest_slow ... ")
    eventually(lambda: keeping.lines() == ["one", "test_slow ..."])
    output = keeping.output()
    (part,) = output.parts()
    assert list(part.read()) == [TextBlock(1, b"one\n")]
    assert output.goes_on()

    source.write(b"ok\n")
    keeping.close(keeper)
    assert not output.goes_on()
    assert list(part.read()) == [TextBlock(2, b"test_slow ... ok\n")]
    assert part.unfinished() == []


def test_past_its_share_a_job_keeps_its_start_its_end_and_what_looked_wrong(keeping):
    keeping.configure(max_mb=2)
    keeping.keep(b"first\n" + noise(10_000) + FAULT + noise(10_000, seed=1) + b"last\n")

    lines = keeping.lines()
    assert (lines[0], lines[-1]) == ("first", "last")
    assert keeping.size() <= 2 * MEGABYTE / 10
    items = keeping.items()
    assert len(lines) + sum(item.lines for item in items if isinstance(item, Hole)) == 20_003
    assert TextBlock(10_002, FAULT) in matching(items, LinePattern("No space"))


def test_a_flood_that_outruns_the_keeper_loses_a_counted_middle_but_not_its_fault(keeping, monkeypatch):
    monkeypatch.setattr(backlog, "WAITING_BYTES", 3 * MEGABYTE)
    monkeypatch.setattr(backlog, "NEWEST_BYTES", 2 * MEGABYTE)
    monkeypatch.setattr(backlog, "START_BYTES", 1000)
    calm = b"loaded another shard of the data\n" * 2000
    watch = keeping.watch()
    pipe = watch.add_pipe("stdout")
    pieces = [b"first\n", *[calm] * 70, FAULT, *[calm] * 100, b"last\n"]
    for piece in pieces:  # The keeper has not begun, so it cannot keep up.
        pipe.write(piece)
    keeping.start(watch)
    end(keeping, watch)

    items = keeping.items()
    kept = b"".join(item.text for item in items if isinstance(item, TextBlock))
    holes = [item.bytes for item in items if isinstance(item, Hole)]
    assert kept.startswith(b"first\n")
    assert kept.endswith(b"last\n")
    assert FAULT in kept
    assert len(holes) == 2
    assert len(kept) + sum(holes) == pytest.approx(sum(map(len, pieces)), abs=200)  # Less the lines that are cut.


def test_a_reader_waits_for_what_is_still_being_masked_when_the_job_has_ended(keeping, monkeypatch):
    monkeypatch.setattr(keeper_module, "HAND_OVER_WITHIN_S", 0)
    may_mask = threading.Event()
    keeper = keeping.keeper()
    keeper.source().write(noise(30_000))
    keeper.close()
    monkeypatch.setattr(keeping.redactor, "leaves_alone", lambda *_: may_mask.wait(30))
    keeper.begin("w-1", command="make", sessions=["s"], at=time.time())

    eventually(lambda: (about := keeping.store.get("w-1")) and about.is_finishing)
    about = keeping.store.get("w-1")
    assert "still being written" in about.shortfall
    may_mask.set()
    assert keeping.store.once_finished(about, 30).shortfall is None
    assert len(keeping.lines()) == 30_000


def test_when_time_runs_out_the_end_of_each_source_is_kept_and_the_rest_is_counted(keeping, monkeypatch):
    monkeypatch.setattr(keeper_module, "FINISH_WITHIN_S", 0)
    keeper = keeping.keeper()
    keeper.source().write(b"a warning\n")
    keeper.source().write(noise(30_000) + b"last\n")
    keeper.close()
    keeper.begin("w-1", command="make", sessions=["s"], at=time.time())
    keeper.wait()

    warning, hole, end = keeping.items()
    assert warning.text == b"a warning\n"
    assert hole.bytes + len(end.text) == pytest.approx(len(noise(30_000)), abs=100)
    assert end.text.endswith(b"last\n")


def test_an_output_whose_link_died_while_it_finished_says_that_its_end_is_missing(keeping):
    keeping.keep(b"no line end")
    about = keeping.store.get("w-1")
    assert about.shortfall is None
    assert "end of its output is missing" in about.model_copy(update={"left_whole": False}).shortfall


def test_an_output_is_not_taken_for_whole_when_its_link_never_heard_of_the_jobs_end(keeping):
    watch = keeping.watch()
    watch.add_pipe("stdout").write(b"one\n")
    keeping.start(watch)
    watch.end(Ended(watch=watch.id, at=time.time(), how="abandoned"))
    watch.intake.keeper.wait()
    assert keeping.lines() == ["one"]
    assert "may have printed more" in keeping.store.get("w-1").shortfall


def test_masking_rests_after_a_burst_and_far_longer_in_a_flood():
    allowance = WorkAllowance(now=0, worked_s=0)
    assert allowance.rest_s(now=1, worked_s=1, in_a_flood=False) == 0
    assert allowance.rest_s(now=2, worked_s=2, in_a_flood=False) == pytest.approx(9)
    assert allowance.rest_s(now=100, worked_s=2.3, in_a_flood=True) == pytest.approx(10)


def test_many_jobs_share_one_budget_and_the_oldest_goes_first(keeping):
    keeping.configure(max_mb=1)
    for number in range(20):
        keeping.keep(noise(3000), f"w-{number}")
        assert keeping.size() <= MEGABYTE
    assert keeping.store.get("w-0") is None
    assert len(keeping.lines("w-19")) == 3000


def test_old_output_goes_unless_its_job_still_runs(keeping):
    keeping.keep(b"old\n", "w-old")
    keeping.keep(b"new\n", "w-new")
    keeping.begin("w-silent")
    eventually(lambda: keeping.store.get("w-silent"))
    for folder in map(keeping.store.folder_of, ["w-old", "w-silent"]):
        for path in [*folder.iterdir(), folder]:
            os.utime(path, (0, time.time() - 8 * DAY_S))
    keeping.store.sweep(keeping.settings.keep)
    assert keeping.store.ids() == ["w-new", "w-silent"]


def test_switching_it_off_deletes_what_was_kept_unless_that_is_for_one_command(keeping, monkeypatch):
    keeping.keep(b"earlier\n", "w-0")
    keeping.configure(enabled=False)
    with monkeypatch.context() as one_command:
        one_command.setenv("RUNTEND_KEEP__ENABLED", "false")
        keeping.keep(b"private\n")
    assert keeping.store.ids() == ["w-0"]
    keeping.keep(b"private\n")
    assert keeping.store.ids() == []


def test_nothing_is_written_under_runtend_disable(keeping, monkeypatch):
    monkeypatch.setenv("RUNTEND_DISABLE", "1")
    keeping.keep(b"private\n")
    assert not keeping.home.root.exists()


def test_output_that_is_forgotten_while_its_job_runs_does_not_come_back(keeping):
    keeper, source = keeping.begin()
    source.write(b"one\n")
    eventually(keeping.lines)
    assert keeping.store.delete("w-1")
    source.write(b"two\n")
    eventually(lambda: not keeper.is_keeping)
    assert keeping.store.ids() == []


def test_the_last_of_a_disk_is_left_to_the_job_and_keeping_goes_on_when_there_is_room(keeping, monkeypatch):
    looks = []
    with monkeypatch.context() as nearly_full:
        nearly_full.setattr(share.shutil, "disk_usage", lambda _: looks.append(1) or SimpleNamespace(free=MEGABYTE))
        keeper, source = keeping.begin()
        source.write(b"lost\n")
        eventually(lambda: looks)
    source.write(b"kept\n")
    keeping.close(keeper)
    assert keeping.items() == [Hole(bytes=5), TextBlock(1, b"kept\n")]


def test_a_job_that_ends_on_a_nearly_full_disk_has_its_loss_counted(keeping, monkeypatch):
    monkeypatch.setattr(share.shutil, "disk_usage", lambda _: SimpleNamespace(free=MEGABYTE))
    keeping.keep(b"lost\n")
    assert keeping.items() == [Hole(bytes=5)]
    assert not keeping.store.get("w-1").is_live


def test_a_home_that_cannot_be_written_ends_only_the_keeping(keeping):
    keeping.home.root.write_text("not a folder")
    keeper, source = keeping.begin()
    eventually(lambda: not keeper.is_keeping)
    source.write(b"one\n")
    assert keeping.store.ids() == []


def test_a_later_link_goes_on_but_never_with_half_a_secret(keeping):
    for piece, job_has_ended in [(b"one\n", False), (b"two\nDB_PASSWORD=Xk29", False), (b"fjs8Qw1z\nlast\n", True)]:
        keeper, source = keeping.begin()
        source.write(piece)
        keeping.close(keeper, job_has_ended=job_has_ended)
    assert keeping.items() == [TextBlock(1, b"one\n"), TextBlock(2, b"two\n"), Hole(), TextBlock(3, b"last\n")]


def test_a_file_that_was_cut_short_gives_the_lines_before_the_cut(keeping):
    keeper, source = keeping.begin()
    source.write(b"one\n")
    eventually(keeping.lines)
    source.write(noise(100))
    keeping.close(keeper)
    (segment,) = keeping.store.folder_of("w-1").glob("*.zst")
    os.truncate(segment, segment.stat().st_size - 100)
    assert keeping.lines() == ["one"]


def test_the_last_lines_are_found_across_files(keeping):
    keeping.configure(max_mb=10)
    text = noise(8000)
    keeping.keep(text)
    assert len(list(keeping.store.folder_of("w-1").glob("*.zst"))) > 1
    (part,) = keeping.output().parts()
    part.skip_to_the_last(5000)
    last = last_lines(part.read(), 5000)
    assert last[0].first == 3001
    assert b"".join(block.text for block in last).splitlines() == text.splitlines()[-5000:]


def test_a_newer_format_is_refused_in_plain_words(keeping):
    keeping.keep(b"one\n")
    keeping.store.get("w-1").model_copy(update={"format": FORMAT + 1}).save(keeping.store.folder_of("w-1"))
    with pytest.raises(RuntendError, match="newer runtend"):
        keeping.output()


def test_a_loss_is_still_counted_when_the_lines_after_it_give_way(keeping):
    keeping.configure(max_mb=2)
    keeper, source = keeping.begin()
    source.write(noise(5000))
    source.lose(12_000)
    source.write(noise(15_000))
    keeping.close(keeper)
    assert sum(item.bytes for item in keeping.items() if isinstance(item, Hole)) == 12_000


def test_a_keeper_that_takes_over_waits_for_the_one_before_it(keeping):
    first, source = keeping.begin(sessions=["before"])
    source.write(b"one\n")
    eventually(keeping.lines)
    second, later_source = keeping.begin(sessions=["after"])
    later_source.write(b"three\n")
    source.write(b"two\n")
    keeping.close(first, job_has_ended=False)
    keeping.close(second)
    assert keeping.lines() == ["one", "two", "three"]
    assert keeping.store.get("w-1").sessions == ["before", "after"]


def test_output_that_was_stored_in_format_1_opens(keeping):
    folder = keeping.store.create("w-1")
    about = {"format": 1, "id": "w-1", "command": "make", "sessions": ["s"], "began_at": 1, "ended_at": 2, "files": []}
    (folder / "about.json").write_text(json.dumps(about))
    (folder / "1.zst").write_bytes(zstandard.compress(b"one\n"))
    (folder / "5+4096.zst").write_bytes(zstandard.compress(b"five\n"))
    assert keeping.items() == [TextBlock(1, b"one\n"), Hole(lines=3, bytes=4096), TextBlock(5, b"five\n")]
