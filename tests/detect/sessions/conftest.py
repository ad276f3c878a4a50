import pytest

from tests.support.scenario import Scenario


@pytest.fixture
def agent(empty_redis, tmp_path):
    """A session in observe mode, where every steer is recorded whatever follows it."""
    session = Scenario(empty_redis, tmp_path).session(mode="observe")
    session.steered = lambda: [message["cause"] for message in session.status()["messages"]]
    return session
