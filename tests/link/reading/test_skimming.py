"""What is skipped of a flood is still searched."""

import re

import pytest

from runtend.detect.jobs.decide import decide
from runtend.detect.jobs.fold import apply
from runtend.detect.jobs.state import Watch
from runtend.link.reading.floods import catching_up
from runtend.link.reading.intake import BURST_BYTES, Intake
from runtend.link.watch import LinkWatch
from runtend.protocol.events import Ended, Gap, Output, Started
from runtend.protocol.settings import Settings
from runtend.text.secrets import Redactor

FULL = "OSError: [Errno 28] No space left on device\n"
NANS = "".join(f"step={n} loss={'nan' if n > 2 else 1}\n" for n in range(9))
CRASH = 'Traceback (most recent call last):\n  File "job.py", line 9, in <module>\n    go()\nKeyError: 7\n'


def ordinary(megabytes):
    return "".join(f"copied file number {n} {'.' * 970}\n" for n in range(int(megabytes * 1000)))


class Flood:
    def __init__(self, folder, through, encoding="utf-8", settings=None, **intake):
        self.settings = Settings.model_validate(settings or {})
        self.link = LinkWatch(Intake("w", Redactor(), signatures=self.settings.signatures, **intake), 0)
        self.log = folder / "job.log"
        self.log.touch()
        self.link.add_logs([str(self.log)])
        self.pipe = self.link.add_pipe("stdout")
        self.through = through
        self.encoding = encoding
        self.events = []
        self.watch = Watch.begin(Started(at=0, watch="w", session="s"))

    def pour(self, text):
        data = text.encode(self.encoding)
        if self.through == "file":
            self.log.write_bytes(data)
        else:
            for start in range(0, len(data), 65_536):
                self.pipe.write(data[start : start + 65_536])
        return self

    def causes(self):
        watch = self.watch
        sent = []
        for now in range(1, 30):
            events = self.link.poll(now)
            self.events += events
            for event in events:
                apply(watch, event, self.settings)
            sent += decide(watch, self.settings, "act").send
        return [message.cause for message in sent]

    def lines(self):
        return [line for event in self.events if isinstance(event, Output) for line in event.lines]


@pytest.fixture(params=["file", "pipe"])
def flood(request, tmp_path):
    return lambda **options: Flood(tmp_path, request.param, **options)


@pytest.mark.parametrize("before", [0, 2])
@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        (FULL, "disk_full"),
        (NANS, "nan_loss"),
        (CRASH, "fatal_error"),
        ("2026-01-05 12:00:01 [worker] Killed\r\n", "oom"),
        ("\x1b[1;31mNo space\x1b[0m left on device\n", "disk_full"),
    ],
)
def test_a_fault_before_a_burst_is_reported(flood, before, fault, cause):
    assert flood().pour(ordinary(before) + fault + ordinary(3)).causes() == [cause]


def test_so_it_is_in_utf_16(flood):
    assert flood(encoding="utf-16").pour(ordinary(1) + FULL + ordinary(1)).causes() == ["disk_full"]


def test_so_is_a_signature_from_the_settings(flood):
    settings = {"signatures": {"licence": {"pattern": "^licence server gone", "kind": "licence"}}}
    assert flood(settings=settings).pour("licence server gone\n" + ordinary(3)).causes() == ["licence"]


@pytest.mark.parametrize(
    "error", ["E       assert 4 == 3", "src/cart.ts(1,7): error TS2322: No.", "ERROR the ledger does not balance"]
)
def test_the_cause_of_a_failure_is_found_in_a_burst(flood, error):
    poured = flood().pour(f"{ordinary(2)}{error}\n{ordinary(3)}")
    poured.causes()
    assert poured.watch.cause_finder.cause().error == error


def test_a_fault_is_found_wherever_the_skipped_part_ends(flood):
    for shift in range(0, len(FULL) + 4, 8):
        assert flood().pour(ordinary(1) + FULL + ordinary(2)[: BURST_BYTES - shift]).causes() == ["disk_full"]


def test_a_flood_of_harmless_infinities_does_not_hide_a_nan(flood):
    assert flood().pour("best_loss=inf\n" * 5000 + NANS + ordinary(2)).causes() == ["nan_loss"]


def test_a_flood_of_one_error_does_not_hide_another(flood):
    handled = "ValueError: bad row\nskipping it\n" * 30_000
    assert flood().pour(handled + FULL + ordinary(2)).causes() == ["disk_full"]


@pytest.mark.parametrize(
    "text",
    [
        "RuntimeError: CUDA out of memory\nfalling back to the CPU\n" + ordinary(3),
        "test_full (Disk) ...\n" + FULL + "ok\n" + ordinary(3),
        "".join(f"loss={value}\n{ordinary(0.1)}" for value in ["nan", 1.5] * 6) + ordinary(2),
        ordinary(0.01) + "sending a request\nValueError: bad answer\nsending a request\n" + ordinary(3),
    ],
    ids=["handled", "provoked by a test", "a NaN now and then", "survived"],
)
def test_what_excuses_an_error_is_found_with_it(flood, text):
    assert flood().pour(text).causes() == []


@pytest.mark.parametrize("pattern", [r"^saved \d+$", r"(?<=saved )12", r"\Asaved"])
@pytest.mark.parametrize("printed", [True, False])
def test_the_success_line_counts_wherever_it_is(flood, pattern, printed):
    poured = flood(success=re.compile(pattern)).pour(ordinary(0.1) + "saved 12 \r\n" * printed + ordinary(1.5))
    assert poured.link.end(Ended(watch="w", at=1, how="exited", exit_code=0))[-1].confirmed is printed


def test_a_passage_is_masked_and_the_rest_is_counted(flood):
    text = ordinary(1) + "DB_PASSWORD=hunter2hunter2\n" + FULL + ordinary(2)
    poured = flood().pour(text)
    poured.causes()
    skipped = sum(event.bytes for event in poured.events if isinstance(event, Gap))
    assert "DB_PASSWORD=[redacted]" in poured.lines()
    assert skipped + sum(len(line) + 1 for line in poured.lines()) == pytest.approx(len(text), abs=1000)


def test_a_file_is_searched_a_part_at_a_time_and_all_of_it_at_the_end(tmp_path, monkeypatch):
    monkeypatch.setattr(catching_up, "SEARCHED_AT_ONCE", 1 << 18)
    poured = Flood(tmp_path, "file").pour(ordinary(2) + FULL + ordinary(2))
    assert not any(isinstance(event, Output) for event in poured.link.poll(1))
    poured.events = poured.link.end(Ended(watch="w", at=2, how="exited", exit_code=0))
    assert FULL.strip() in poured.lines()


def test_a_link_that_is_too_far_behind_searches_the_start_and_the_end(tmp_path, monkeypatch):
    monkeypatch.setattr(catching_up, "SEARCHED_AT_ONCE", 1 << 18)
    monkeypatch.setattr(catching_up, "FURTHEST_BEHIND", 1 << 21)
    poured = Flood(tmp_path, "file").pour(FULL + ordinary(1) + "Segmentation fault\n" + ordinary(4) + NANS)
    poured.causes()
    assert [line in poured.lines() for line in (FULL.strip(), "Segmentation fault", "step=8 loss=nan")] == [1, 0, 1]
