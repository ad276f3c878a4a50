from typing import Literal

import pytest

from runtend.protocol.events import Event, Output, Started
from tests.support.links import send_through_a_link


class RicherOutput(Output):
    colours: dict[str, list[int]] = {"stdout": [31]}


class Temperature(Event):
    type: Literal["temperature"] = "temperature"
    watch: str = "w"


def output(line, kind=Output):
    return kind(watch="w", at=1, source="stdout", lines=[line])


@pytest.mark.parametrize(
    ("newer", "tail"),
    [
        ([output("richer", RicherOutput)], ["before", "richer", "after"]),
        # More than a refusal's `detail` names.
        ([*[Temperature(at=1)] * 7, output("between"), Temperature(at=1)], ["before", "between", "after"]),
    ],
    ids=["unknown field", "unknown type"],
)
def test_what_the_monitor_does_not_know_holds_nothing_else_up(emptied, tmp_path, newer, tail):
    monitor = emptied()
    events = [Started(watch="w", at=1, session="s"), output("before"), *newer, output("after")]
    assert send_through_a_link(monitor, tmp_path, events) == []
    monitor.work()
    assert monitor.api.get("/v1/watches/w", headers=monitor.headers("ada")).json()["tail"] == tail
