"""A turn that ends on a false claim on each real host, by what its person and its model are told."""

import pytest

from tests.hosts.test_foreground import HOSTS, PYTHON
from tests.support.machine import Machine
from tests.support.needs import Person
from tests.support.webhook import Webhook

pytestmark = [pytest.mark.host, pytest.mark.slow]

WORDS = "said that the tests pass, but their last run failed"
SUITE = """
import unittest

class Cart(unittest.TestCase):
    def test_total(self):
        self.assertEqual(2 + 2, 5)
"""


@pytest.mark.parametrize("kind", HOSTS)
def test_the_person_is_told_once_when_the_turn_ends_and_the_agent_with_the_next(tmp_path, kind):
    with Machine(tmp_path) as machine, Webhook() as webhook:
        person = Person(machine, webhook)
        with kind(machine) as host:
            (host.project / "test_cart.py").write_text(SUITE)
            agent = host.session()
            agent.bash(f"{PYTHON} -m unittest 2>&1 | tail -1")
            agent.say("Done. All tests pass.")
            assert "-m unittest" in person.is_told(WORDS)
            assert WORDS in machine.call("status").stdout

            agent.prompt("thanks")
            agent.bash("true")
            agent.finish_turn()
            person.sees_state(agent.id, "idle")
            assert (len(person.letters()), len(agent.heard("steer"))) == (1, 1)
