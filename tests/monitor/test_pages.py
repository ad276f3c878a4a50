"""What the dashboard's pages say, on a fake clock. `tests/team` has what needs a browser."""

import re
from typing import get_args

import pytest
from markupsafe import Markup

from runtend.monitor.store import keys
from runtend.protocol.events import Milestone, Needs, Said, TurnEnd
from runtend.protocol.messages import Receipt
from runtend.protocol.session_card import LONG_TURN_S


def visit(monitor, path="/", user="ada", admin=False):
    monitor.headers(user, admin)
    return monitor.api.post("/login", data={"token": f"token-of-{user}", "then": path}).raise_for_status().text


def rows(html):
    return [Markup(row).striptags() for row in re.findall(r"<tr>\s*<td.*?</tr>", html, re.DOTALL)]


def attention(html):
    return rows(html.partition("<h2>Needs attention")[2].partition("</section>")[0])


def press(monitor, html, action, **changes):
    form = html.partition(f'action="{action}"')[2].partition("</form>")[0]
    fields = {name: Markup(value).unescape() for name, value in re.findall(r'name="(\w+)" value="(.*?)"', form)}
    return monitor.api.post(action, data=fields | changes).raise_for_status()


def asking(monitor, task, user="ada"):
    session = monitor.session(user)
    session.tell(Said, type="user_message", text=task)
    session.tell(Needs, needs="permission", asked="git push <b>")
    return session


def test_a_members_own_are_not_buried_under_a_teammates(monitor):
    stuck = monitor.session()
    stuck.tell(Said, type="user_message", text="Mend the build")
    stuck.fail(4)
    bob = monitor.session("bob")
    for _ in range(30):
        monitor.now += 0.1
        bob.watch(purpose="Nightly export").end(exit_code=1)

    html = visit(monitor)
    (row,) = attention(html)
    assert row.startswith("stuck Mend the build")
    assert "<title>(1) Overview" in html

    asking(monitor, "Tag the release", "lead")
    html = visit(monitor, user="lead", admin=True)
    first, second, *_ = attention(html)
    assert ("Tag the release" in first, "Mend the build" in second) == (True, True)
    assert "<title>(1) Overview" in html
    assert len(rows(visit(monitor, "/attention?page=2", "lead", admin=True))) == 32 - 25


def test_the_overview_shows_a_session_at_work_before_those_that_ended_since(monitor):
    monitor.session().explore(1)
    for _ in range(10):
        monitor.session().tell(Milestone, type="session_end")
    assert rows(visit(monitor))[0].startswith("working")


def test_a_row_says_what_is_asked_and_for_how_long_and_is_shown_once(monitor):
    session = asking(monitor, "Ship it")
    monitor.now += 125
    session.pending()
    (row,) = rows(visit(monitor))
    assert row == "needs permission Ship it git push <b> shop · test for 2m Mark seen"


@pytest.mark.parametrize(
    "end",
    [
        {"exit_code": 1},
        {"exit_code": 0},
        {"exit_code": 0, "confirmed": False},
        {"signal": "SIGKILL"},
        {"how": "interrupted"},
        {"how": "stopped"},
        {"how": "vanished"},
        None,
    ],
)
def test_no_row_says_its_state_twice(monitor, end):
    job = monitor.watch(purpose="train")
    if end:
        job.end(**end)
    else:
        monitor.advance(70, step=70)
    (row,) = rows(visit(monitor, "/watches"))
    state, _, rest = row.partition(" train ")
    assert state not in rest


def test_the_week_names_the_job_and_words_every_receipt(monitor):
    job = monitor.watch(purpose="Train the ranker")
    job.go_nan()
    (message,) = job.session.pending()
    said = set()
    for receipt in get_args(Receipt):
        monitor.redis.hset(f"{keys.MESSAGE}ada/{message.id}", "receipt", receipt)
        (row,) = rows(visit(monitor, "/week"))
        assert "Train the ranker the loss has turned nan" in row
        said.add(row)
    assert len(said) == len(get_args(Receipt))
    assert not any("queued" in row for row in said)


def test_a_sessions_page_shows_its_need_its_finished_turn_and_its_lost_link(monitor):
    session = asking(monitor, "Ship it")
    path = f"/sessions/ada/{session.id}"
    assert "Asked for permission 0s ago git push <b>" in Markup(visit(monitor, path)).striptags()

    session.tell(Needs, needs=None)
    assert "pill good" in visit(monitor, path)
    monitor.now += LONG_TURN_S
    assert "Last heard from 10m00s ago" in visit(monitor, path)
    assert not any("pill good" in visit(monitor, each) for each in (path, "/", "/sessions"))

    session.tell(Said, type="assistant_message", text="It is live.")
    session.tell(TurnEnd)
    html = visit(monitor, path)
    assert "after 10m06s of work It is live." in Markup(html).striptags()
    after = press(monitor, html, f"{path}/seen")
    assert (after.url.path, "Mark seen" in after.text) == (path, False)


def test_marking_all_as_seen_leaves_those_of_teammates(monitor):
    asking(monitor, "Mine", "lead").watch().end(exit_code=1)
    asking(monitor, "Theirs")
    (row,) = attention(press(monitor, visit(monitor, user="lead", admin=True), "/seen").text)
    assert "Theirs" in row


@pytest.mark.parametrize("then", ["//example.com", "https://example.com/", "/\\example.com"])
def test_a_button_leads_to_no_other_site(monitor, then):
    session = asking(monitor, "Ship it")
    after = press(monitor, visit(monitor), f"/sessions/ada/{session.id}/seen", then=then)
    assert after.history[0].headers["location"] == "/"


def test_a_member_cannot_mark_a_teammates_session_as_seen(monitor):
    theirs = asking(monitor, "Theirs", "bob")
    csrf = re.search(r'name="csrf" value="(\w+)"', visit(monitor))[1]
    assert monitor.api.post(f"/sessions/bob/{theirs.id}/seen", data={"csrf": csrf}).status_code == 403
    assert not theirs.status()["seen"]
