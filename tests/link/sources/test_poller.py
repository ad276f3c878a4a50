"""A source that cannot be asked."""

from runtend.errors import RuntendError
from runtend.link.reading.intake import Intake
from runtend.link.sources.poller import Poller
from runtend.text.secrets import Redactor
from tests.support.waiting import eventually


class FailingJob:
    LOOK_EVERY_S = 60
    name = "queued job 7"

    def __init__(self, error):
        self.error = error

    def look(self):
        raise self.error

    def close(self):
        pass


def look_once(error):
    poller = Poller(Intake("w-1", Redactor()), FailingJob(error))

    def has_failed():
        poller.poll()
        return not poller.gets_answers

    eventually(has_failed)
    poller.finish()


def test_a_bug_in_a_source_is_logged_the_first_time(caplog):
    look_once(KeyError("State"))
    assert "Traceback" in caplog.text
    assert "KeyError: 'State'" in caplog.text


def test_a_scheduler_that_is_slow_for_once_is_not_logged(caplog):
    look_once(RuntendError("`squeue` does not answer"))
    assert caplog.text == ""
