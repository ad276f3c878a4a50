"""The fixtures that every test may use."""

import gc
import os

import fakeredis
import pytest
from hypothesis import settings

from tests.support.judge_server import JudgeServer
from tests.support.machine import Machine
from tests.support.redis_server import RedisServer
from tests.support.scenario import Scenario
from tests.support.webhook import Webhook

settings.register_profile("seeded", derandomize=True, max_examples=60, deadline=None, database=None)
settings.load_profile("seeded")


WITH_REAL_PROCESSES = ("e2e", "hosts", "processes", "release", "team")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if item.path.parent.name in WITH_REAL_PROCESSES:
            item.add_marker(pytest.mark.slow)
    # The quick start mostly waits. If it came last, the other workers would stand idle meanwhile.
    items.sort(key=lambda item: item.path.name != "test_docs.py")


def pytest_collection_finish():
    # Each full collection would otherwise walk thousands of tests and all that they import.
    gc.freeze()


@pytest.fixture(autouse=True)
def _own_environment(monkeypatch, tmp_path):
    for name in [name for name in os.environ if name.startswith("RUNTEND_")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("RUNTEND_HOME", str(tmp_path / "home"))
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")


@pytest.fixture(scope="session")
def shared_redis(tmp_path_factory):
    with RedisServer(tmp_path_factory.mktemp("redis")) as server:
        yield server


@pytest.fixture
def empty_redis(shared_redis):
    redis = shared_redis.client()
    redis.flushall()
    return redis


# fakeredis compiles a script anew at each call, which makes it the slower of the two.
@pytest.fixture(params=[pytest.param("fakeredis", marks=pytest.mark.slow), "real"])
def monitor(request, tmp_path):
    """A whole monitor on a fake clock, on each kind of Redis."""
    if request.param == "real":
        redis = request.getfixturevalue("empty_redis")
    else:
        redis = fakeredis.FakeRedis(decode_responses=True, server=fakeredis.FakeServer())
    return Scenario(redis, tmp_path)


@pytest.fixture
def machine(tmp_path):
    """A user's machine, with real processes."""
    with Machine(tmp_path) as machine:
        yield machine


@pytest.fixture
def judge():
    with JudgeServer() as server:
        yield server


@pytest.fixture
def webhook():
    with Webhook() as server:
        yield server
