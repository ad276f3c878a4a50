import fakeredis
import pytest

from tests.support.scenario import Scenario


@pytest.fixture(scope="package")
def emptied(tmp_path_factory):
    """A function that empties one monitor. To build the API anew for each example would take most of the run."""
    redis = fakeredis.FakeRedis(decode_responses=True, server=fakeredis.FakeServer())
    monitor = Scenario(redis, tmp_path_factory.mktemp("monitor"))

    def empty():
        redis.flushall()
        monitor.queue = []
        monitor.jobs = []
        monitor.workers_up = True
        return monitor

    return empty
