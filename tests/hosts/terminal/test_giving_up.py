import pytest

from runtend.hosts.terminal.giving_up import GivingUp, LinkSituation

DAY = 24 * 3600


@pytest.mark.parametrize(
    ("situation", "after_s", "reason"),
    [
        (LinkSituation(refused=True, in_contact=False), 600, "refuses its token"),
        (LinkSituation(in_contact=False), 3 * DAY, "out of reach"),
        (LinkSituation(job_in_sight=False), 3 * DAY, "no sign of the job"),
    ],
)
def test_a_detached_link_gives_up_only_on_what_has_lasted_without_a_break(situation, after_s, reason):
    giving_up = GivingUp(0)
    assert giving_up.reason(situation, after_s - 1) is None
    assert giving_up.reason(LinkSituation(), 10 * DAY) is None
    assert giving_up.reason(situation, 10 * DAY + after_s - 1) is None
    assert reason in giving_up.reason(situation, 10 * DAY + after_s)
