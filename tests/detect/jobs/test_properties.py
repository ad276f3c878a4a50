import io
from itertools import pairwise

import fakeredis
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from runtend.cli.replay.log import SILENT_S, LogReplay
from runtend.detect.jobs.decide import decide
from runtend.detect.jobs.fold import apply
from runtend.detect.jobs.judge.evidence import evidence
from runtend.detect.jobs.state import Watch
from runtend.link.reading.intake import Intake
from runtend.link.watch import LinkWatch
from runtend.monitor.store.codec import dump_watch, load_watch
from runtend.protocol.events import Started
from runtend.protocol.settings import Settings
from runtend.text.secrets import Redactor
from tests.detect.jobs import test_failures, test_metrics, test_progress, test_waiting
from tests.support.scenario import Scenario

SPEC, SETTINGS = Started(at=0, watch="w", session="s"), Settings()
LOGS = [
    *(log for pair in [*test_metrics.PAIRS.values(), *test_progress.PAIRS.values()] for log in pair if len(log) < 130),
    *([line] for _, line in test_failures.FAULTS),
    test_failures.traceback(),
]


def fold(chunks, stored=False):
    link = LinkWatch(Intake("w", Redactor()), now=0)
    pipe, watch = link.add_pipe("stdout"), Watch.begin(SPEC)
    for now, chunk in [*((0, chunk) for chunk in chunks), *((now, b"") for now in range(1, 130, 16))]:
        pipe.write(chunk)
        for event in link.poll(now):
            apply(watch, event, SETTINGS)
        watch = load_watch("", dump_watch(watch)) if stored else watch
    return watch


@given(
    st.lists(st.sampled_from(LOGS), min_size=1, max_size=3),
    st.sampled_from(["\n", "\r\n", "\r"]),
    st.sampled_from(["", "Go on? [y/n] "]),
    st.lists(st.integers(0, 10**6), max_size=12),
)
def test_findings_depend_neither_on_chunks_nor_on_being_stored_between_them(logs, line_end, last, cuts):
    data = ("".join(line + line_end for log in logs for line in log) + last).encode()
    borders = [0, *sorted(cut % len(data) for cut in cuts), len(data)]
    chunks = [data[start:end] for start, end in pairwise(borders)]
    assert fold(chunks, stored=True).findings() == fold([data]).findings()


def live(lines, folder):
    """When each message is made, with a link that polls four times a second and the real store and digest."""
    monitor = Scenario(fakeredis.FakeRedis(decode_responses=True, server=fakeredis.FakeServer()), folder)
    job, began = monitor.watch(), monitor.now
    link = LinkWatch(Intake(job.id, Redactor()), now=began)
    pipe = link.add_pipe("log")
    for tick in range(4 * (sum(line.endswith(b"\n") for line in lines) + SILENT_S)):
        monitor.now = began + tick / 4
        if tick % 4 == 0 and tick // 4 < len(lines):
            pipe.write(lines[tick // 4])
        job.session.send(*link.poll(monitor.now))
    return [(message["cause"], message["summary"], message["at"] - began) for message in job.status()["messages"]]


@settings(max_examples=8)
@given(st.lists(st.sampled_from(LOGS), min_size=1, max_size=2), st.sampled_from(["", *test_waiting.WAITING.values()]))
@pytest.mark.slow
def test_replay_decides_at_the_same_moments_as_a_live_watch(tmp_path_factory, logs, last):
    data = ("".join(f"{line}\n" for log in logs for line in log) + last).encode()
    replayed = LogReplay(SPEC, Intake("w", Redactor()), SETTINGS).run(io.BytesIO(data))
    made = [(item.message.cause, item.message.summary, item.at) for item in replayed]
    assert made == live(data.splitlines(keepends=True), tmp_path_factory.getbasetemp())


WORDS = [
    "loss",
    "=",
    " ",
    "\n",
    "nan",
    "1e999",
    "9" * 400,
    "0",
    "1,2",
    ".",
    "/",
    "%",
    "|",
    "step ",
    "it/s",
    "٣",
    "²",
    "Error: ",
    "[rank1]: ",
]


@given(st.lists(st.sampled_from(WORDS) | st.text(max_size=3), max_size=120))
def test_any_text_can_be_read_stored_and_shown(words):
    watch = fold([("".join(words) * 8 + "\n").encode()], stored=True)
    assert watch.fault is None
    assert len(evidence(watch)) <= 16_000
    assert all(len(message.text) < 1500 for message in decide(watch, SETTINGS, "act").send)


def test_state_stops_growing():
    def log(count):
        name = lambda n: "".join(chr(97 + int(digit)) for digit in str(n))  # noqa: E731
        forms = ["[rank{n}] step {n} {w}_loss=1.{n}", "[rank{n}] ValueError: {w}", "{w}: 3/9", "{w} failed, retrying"]
        return "".join(forms[n % 4].format(n=n, w=name(n)) + "\n" for n in range(count)).encode()

    small, large = (len(dump_watch(fold([log(count)]))) for count in (1000, 10_000))
    assert large < 1.2 * small
