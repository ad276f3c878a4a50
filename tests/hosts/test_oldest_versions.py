"""All that `doctor` calls tested, in the oldest version of each host. DSH has only one version."""

import pytest

from runtend.hosts.registry import host_named
from tests.hosts import test_terminal_hosts as newest
from tests.support.terminals import OldestClaudeCode, OldestCodex

pytestmark = [pytest.mark.host, pytest.mark.parametrize("kind", [OldestClaudeCode, OldestCodex])]


def test_it_watches_wakes_releases_a_wait_and_steers(machine, kind):
    machine.configure("auto_watch.after_s = 1")
    with kind(machine) as host:
        agent = host.session()
        agent.train()
        agent.finish_turn()
        agent.watch_when(lambda watch: watch["health"] == "ok")
        agent.order.write_text("nan")
        agent.next_request()
        assert len(agent.heard("reminder")) == 1
        host.close_windows()

        newest.test_a_reminder_releases_a_wait_and_the_job_goes_on(host)
        host.close_windows()
        newest.test_three_like_failures_bring_one_steer_and_their_fix_is_remembered(host)

        oldest = host_named(kind.name).support.oldest
        said = machine.call("doctor").stdout
        assert f"ok    {kind.name}: in {oldest}, " in said, said


def test_it_stops_a_job(machine, judge, kind):
    newest.test_auto_stop(machine, judge, kind)
