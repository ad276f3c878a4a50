"""The Team page in a real Chromium."""

import pytest
from playwright.sync_api import expect

from tests.support.waiting import eventually
from tests.team.pages import MARKUP, Member, log_in, look

pytestmark = pytest.mark.xdist_group("browser")


def add(page, name, label=""):
    """Returns the headers that use the new token."""
    page.get_by_label("Name", exact=True).fill(name)
    page.get_by_label("Label").fill(label)
    with page.expect_navigation():
        page.get_by_role("button", name="Add").click()
    return {"Authorization": f"Bearer {page.locator('#token').inner_text()}"}


def revoke(page, place):
    page.once("dialog", lambda dialog: dialog.accept())
    with page.expect_navigation():
        place.get_by_role("button", name="Revoke").click()


def tokens_of(team, name):
    return [token for token in team.as_admin("GET", "/v1/tokens").json() if token["name"] == name]


def purposes_of(team, name):
    return [watch["purpose"] for watch in team.as_admin("GET", f"/v1/status?owner={name}").json()["watches"]]


def test_an_admin_adds_a_member_sees_their_machine_and_revokes_them(team, page):
    Member(team, "hal")
    log_in(page, team.secret("admin-token"), "/team")
    expect(page.locator("tr", has_text="hal")).to_contain_text("gpu-1")
    expect(page.get_by_role("link", name="Flower")).to_be_visible()
    page.get_by_label("Name", exact=True).fill("Ivy")
    page.get_by_role("button", name="Add").click()
    theirs = {"Authorization": f"Bearer {page.locator('#token').inner_text()}"}
    assert team.http.get("/v1/status", headers=theirs).json()["user"] == "ivy"
    look(page, "team")
    page.once("dialog", lambda dialog: dialog.accept())
    page.locator("tr", has_text="ivy").get_by_role("button", name="Revoke").click()
    expect(page.locator("tr", has_text="ivy")).to_have_count(0)
    assert team.http.get("/v1/status", headers=theirs).status_code == 401


def test_a_new_token_for_a_lost_laptop_keeps_everything_and_says_that_the_name_is_in_use(team, page):
    Member(team, "jo").job("w1", "Train the ranker", ["step=1"])
    log_in(page, team.secret("admin-token"), "/team")
    revoke(page, page.locator("tr", has_text="jo"))
    expect(page.get_by_role("status")).to_contain_text("All that jo had is kept")
    theirs = add(page, "Jo")
    expect(page.get_by_role("status")).to_contain_text("jo is already in use (1 job, 1 session)")
    (watch,) = eventually(lambda: team.http.get("/v1/status", headers=theirs).json()["watches"])
    assert watch["purpose"] == "Train the ranker"


def test_reload_and_back_after_add_make_no_second_token_and_do_not_show_the_first(team, page):
    log_in(page, team.secret("admin-token"), "/team")
    token = add(page, "kai")["Authorization"].split()[1]
    expect(page.get_by_text("already in use")).to_have_count(0)
    page.reload()
    assert len(tokens_of(team, "kai")) == 1
    page.get_by_role("link", name="Overview").click()
    page.go_back()
    assert len(tokens_of(team, "kai")) == 1
    assert token not in page.content() + str(page.context.cookies())
    assert not any(token.encode() in file.read_bytes() for file in team.folder.glob("data/appendonlydir/*"))


def test_one_token_of_several_is_told_apart_and_revoked(team, page):
    log_in(page, team.secret("admin-token"), "/team")
    laptop = add(page, "lou")
    desktop = add(page, "lou", label=MARKUP)
    team.http.get("/v1/status", headers=laptop | {"Runtend-Machine": "lous-macbook"})
    page.reload()
    expect(page.locator(".token", has_text=MARKUP)).to_contain_text("No use recorded")
    revoke(page, page.locator(".token", has_text="from lous-macbook"))
    assert [team.http.get("/v1/status", headers=each).status_code for each in (laptop, desktop)] == [401, 200]


def test_the_monitors_own_token_cannot_be_revoked_by_another_admin(team, page):
    log_in(page, team.as_admin("POST", "/v1/tokens", json={"name": "max", "admin": True}).json()["token"], "/team")
    own = page.locator(".token", has_text="the monitor's own")
    expect(own).to_contain_text(tokens_of(team, "admin")[0]["id"])
    expect(own.get_by_role("button")).to_have_count(0)


def test_starting_afresh_shows_what_goes_and_needs_the_name_again(team, page):
    def start_afresh(confirmation):
        page.get_by_label("The name to free").fill("Ned")
        page.get_by_role("button", name="Start afresh").click()
        expect(page.get_by_role("alert")).to_contain_text("1 token, 1 job, 1 session")
        look(page, "afresh")
        page.get_by_label("Type the name again").fill(confirmation)
        page.get_by_role("button", name="Delete for good").click()

    Member(team, "ned").job("w1", "Index the shop", ["shard 1"])
    eventually(lambda: purposes_of(team, "ned"))
    log_in(page, team.secret("admin-token"), "/team")
    start_afresh("yes")
    expect(page.get_by_role("alert")).to_contain_text("Nothing was deleted")
    assert purposes_of(team, "ned") == ["Index the shop"]
    start_afresh("ned")
    expect(page.get_by_role("status")).to_contain_text("ned is free")
    assert (purposes_of(team, "ned"), tokens_of(team, "ned")) == ([], [])

    Member(team, "ned").job("w1", "Someone else's job", ["row 1"])
    page.reload()
    assert eventually(lambda: purposes_of(team, "ned")) == ["Someone else's job"]
