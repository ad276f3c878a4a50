"""What a job's page keeps of its story: each incident, and a chart that can be read."""

import json
import re

import pytest

from runtend.detect.jobs.telling.incidents import KEPT_INCIDENTS
from runtend.monitor.store.codec import dump_watch, load_watch
from runtend.monitor.store.keys import WATCH
from tests.monitor.test_pages import visit


def page(job):
    return visit(job.monitor, f"/watches/ada/{job.id}")


def heights(html):
    points = re.search(r'<polyline points="(.*?)"', html)[1].split()
    return [float(point.split(",")[1]) for point in points]


def go_wrong_and_recover(job, times):
    for _ in range(times):
        job.go_nan()
        job.monitor.advance(5)
        job.recover()
        job.monitor.advance(5)


def test_it_shows_every_incident_and_each_recovery(monitor):
    job = monitor.watch()
    go_wrong_and_recover(job, 3)
    job.go_nan()

    assert [incident["open"] for incident in job.status()["incidents"]] == [True, False, False, False]
    html = page(job)
    assert (html.count("<b>Recovered</b>"), html.count('<rect class="incident"')) == (3, 4)
    assert "Left out" not in html


def test_of_too_many_incidents_the_first_and_the_latest_stay_and_the_rest_are_counted(monitor):
    job = monitor.watch()
    go_wrong_and_recover(job, KEPT_INCIDENTS + 2)

    messages = [incident["message"] for incident in job.status()["incidents"]]
    assert len(messages) == KEPT_INCIDENTS
    assert (messages[0], messages[-1]) == (f"{job.id}.{KEPT_INCIDENTS + 2}", f"{job.id}.1")
    assert "Left out: 2 incidents" in page(job)


def test_the_one_closed_incident_that_a_release_stored_is_kept(monitor):
    job = monitor.watch()
    go_wrong_and_recover(job, 1)
    spec, state = monitor.redis.hmget(f"{WATCH}ada/{job.id}", "spec", "state")
    stored = json.loads(state)
    (incident,) = stored.pop("closed_incidents")
    stored |= {"last_incident": incident, "detection": {"version": 1}}

    opened = load_watch(spec, json.dumps(stored))
    assert json.loads(dump_watch(opened))["closed_incidents"] == [incident]


@pytest.mark.parametrize("spike", [[40.0], [3e9], [3e9, 2e5, 30.0]])
def test_a_spike_is_marked_and_does_not_flatten_the_chart(monitor, spike):
    falling = [round(2.5 - step / 50, 2) for step in range(60)]
    job = monitor.watch()
    job.train([*falling[:30], *spike, *falling[30:]])

    html = page(job)
    on_scale = [height for height in heights(html) if height > 0]
    assert (on_scale[0], on_scale[-1]) == (3, 97)
    assert f"up to {spike[0]:.3g}." in html
    assert html.count('class="spike"') == len(spike)


@pytest.mark.parametrize(
    "losses",
    [
        [10.8, 7.1, 5.2, 4.3] + [3.9 - step / 50 for step in range(50)],  # A steep start.
        [10 ** (3 - step / 5) for step in range(40)],  # A fall through many powers of ten.
        [2 - step / 50 for step in range(30)] + [900 + step for step in range(20)],  # It went up, and stayed there.
    ],
)
def test_the_shape_of_a_run_is_no_spike(monitor, losses):
    job = monitor.watch()
    job.train([round(loss, 6) for loss in losses])

    html = page(job)
    assert (min(heights(html)), max(heights(html))) == (3, 97)
    assert "Off the scale" not in html
