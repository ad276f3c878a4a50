import fakeredis
import pytest

from tests.support.scenario import Scenario


@pytest.fixture
def agent(tmp_path):
    """A session in observe mode, where every steer is recorded whatever follows it."""
    session = Scenario(fakeredis.FakeRedis(decode_responses=True), tmp_path).session(mode="observe")
    session.steered = lambda: [message["cause"] for message in session.status()["messages"]]
    return session
