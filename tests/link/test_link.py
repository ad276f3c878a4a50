"""A real link's threads, against a monitor on a fake clock."""

import time
from types import SimpleNamespace

import pytest

from runtend.link.reading.intake import Intake
from runtend.link.watch import LinkWatch
from runtend.text.secrets import Redactor
from tests.support.links import link_to
from tests.support.waiting import eventually


@pytest.fixture
def told():
    return []


@pytest.fixture
def link(monitor, tmp_path, told):
    link = link_to(monitor, tmp_path, notify=told.append)
    yield link
    link.close()


def test_a_step_that_fails_is_logged_with_its_traceback_and_told_once(link, told, caplog):
    polls = []

    def poll_with_a_bug(now):
        polls.append(now)
        raise KeyError("a bug")

    watch = LinkWatch(Intake("w", Redactor()), time.time())
    watch.poll = poll_with_a_bug
    link.add(watch)
    link.start()

    eventually(lambda: len(polls) >= 2)
    assert told == ["watching is impaired: KeyError: 'a bug'"]
    assert "in poll_with_a_bug" in caplog.text


def test_one_readers_failure_hides_no_other_from_the_log(caplog):
    watch = LinkWatch(Intake("w", Redactor()), 0)
    watch.add_output_file(SimpleNamespace(poll=lambda: {}["a bug"]))
    watch.add_output_file(SimpleNamespace(poll=lambda: 1 / 0))
    watch.poll(1)
    assert "failed with KeyError" in caplog.text
    assert caplog.text.count("failed with ZeroDivisionError") == 1
