import pytest

from runtend.detect.jobs.urgency import looks_wrong
from runtend.link.reading.intake import Intake
from runtend.link.sending.pace import ALERT_S, Pace, heartbeat_interval
from runtend.link.watch import LinkWatch
from runtend.protocol.events import Accepted, Ended, Heartbeat, Output, ToolResult
from runtend.text.secrets import Redactor

LINE = Output(watch="w", at=0, source="stdout", lines=["step 1"])
BUSY = Accepted(pause_s=1, calm_pause_s=8)


def after_a_batch(answer, now=100):
    pace = Pace()
    pace.sending(now)
    pace.heed(answer)
    return pace


@pytest.mark.parametrize(
    ("answer", "event", "due_at"),
    [
        (Accepted(), LINE, 101),
        (Accepted(), ToolResult(session="s", at=0, tool="read"), 100),
        (BUSY, LINE, 108),
        (BUSY, ToolResult(session="s", at=0, tool="read"), 108),
        (Accepted(pause_s=60, calm_pause_s=3600), LINE, 108),
        (Accepted(pause_s=0.5), ToolResult(session="s", at=0, tool="read"), 100.5),  # An older monitor's.
    ],
)
def test_what_is_calm_waits_as_long_as_the_monitor_asks_within_a_bound(answer, event, due_at):
    pace = after_a_batch(answer)
    pace.note([event])
    assert pace.due_at == due_at


@pytest.mark.parametrize(
    "event", [Ended(watch="w", at=0, how="exited"), ToolResult(session="s", at=0, tool="bash", exit_code=1)]
)
def test_an_end_or_a_failed_call_goes_at_once(event):
    pace = after_a_batch(BUSY)
    pace.note([LINE, event, LINE])
    assert pace.due_at < 100


def test_the_first_trouble_goes_at_once_and_a_noisy_job_only_at_the_short_pause():
    pace = after_a_batch(BUSY)
    pace.note([LINE], alert=True)
    assert pace.due_at < 100
    pace.sending(100.2)
    pace.note([LINE], alert=True)
    assert pace.due_at == 101.2


@pytest.mark.parametrize(
    ("output", "quiet_for_s", "seconds"),
    [
        (b"step 1 loss 2.0\n", None, [10, 15, 20]),
        (b"step 1 loss 2.0\n", 3, [*range(1, 11), 15, 20]),
        (b"RuntimeError: no device\n", None, [*range(1, 11), 15, 20]),
        ("是否继续？".encode(), None, [*range(1, 11), 15, 20]),
        (b"Name of the run: ", None, [*range(1, 11), 15, 20]),
    ],
)
def test_only_output_that_looks_wrong_is_followed_by_a_heartbeat_each_second(output, quiet_for_s, seconds):
    watch = LinkWatch(Intake("w", Redactor(), quiet_for_s=quiet_for_s), 0)
    watch.add_pipe("stdout").write(output)
    events = [event for half in range(41) for event in watch.poll(half / 2)]
    assert [event.at for event in events if isinstance(event, Heartbeat)] == seconds


def test_a_line_that_comes_in_two_pieces_is_calm_once_it_has_ended():
    watch = LinkWatch(Intake("w", Redactor()), 0)
    pipe = watch.add_pipe("stdout")
    pipe.write(b"step 1 loss 2.0")
    watch.poll(1)
    assert watch.is_alert(1)
    pipe.write(b"\n")
    watch.poll(1.1)
    assert not watch.is_alert(1.1)


def test_an_error_above_its_stack_trace_looks_wrong_and_a_progress_bar_does_not():
    assert looks_wrong(["java.lang.IllegalStateException: closed", *["  at shop.Cart.add(Cart.java:12)"] * 30])
    assert not looks_wrong(["[12/840] Building cart.o"], pending="12%|##  | 12/100 [00:04<00:31, 2.8it/s, loss=0.31]")


def test_rounding_cannot_bring_heartbeats_to_a_standstill():
    assert heartbeat_interval(ALERT_S - 1e-12, alert=False) == 1
