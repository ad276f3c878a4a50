"""The settings page in a real Chromium."""

import pytest
from playwright.sync_api import expect

from tests.team.pages import log_in, look

pytestmark = pytest.mark.xdist_group("browser")

COOLDOWN = "supervisor.cooldown_s"


@pytest.fixture(autouse=True)
def _as_deployed(team):
    change(team, dict.fromkeys(changed(team)))
    team.as_admin("PUT", "/v1/preferences", json={})


@pytest.fixture
def admin(team, page):
    log_in(page, team.secret("admin-token"), "/settings")
    return page


def change(team, values):
    """As another admin would."""
    team.as_admin("PATCH", "/v1/settings", json=values).raise_for_status()


def press(page, button):
    with page.expect_navigation():
        page.get_by_role("button", name=button).click()


def add_family(page, name, tools):
    page.get_by_text("Surface", exact=True).click()
    page.get_by_label("A new tool family").fill(name)
    page.get_by_label("Its tools").fill(tools)
    press(page, "Save")


def changed(team):
    settings = team.as_admin("GET", "/v1/settings").json()
    return {name: row["value"] for name, row in settings.items() if row["origin"] == "page"}


def test_the_settings_page_loses_no_edit_and_undoes_nobodys(team, page):
    log_in(page, team.secret("admin-token"), "/settings")
    expect(page.get_by_text("only of sessions in act mode")).to_be_visible()
    cooldown, tokens = page.get_by_label("supervisor.cooldown_s"), page.get_by_label("judge.daily_tokens")
    cooldown.fill("soon")
    tokens.fill("20_000_000")
    page.get_by_text("Surface", exact=True).click()
    page.get_by_label("surface.persona").fill("Be brief.\n\nBe kind.")
    page.get_by_label("A new tool family").fill("web")
    page.get_by_label("Its tools").fill("web_fetch, web_search")
    team.as_admin("PATCH", "/v1/settings", json={"supervisor.max_steers": 2})
    cooldown.press("Enter")
    expect(page.get_by_role("alert")).to_contain_text("bad value for supervisor.cooldown_s")
    cooldown.fill("120")
    page.get_by_label("Mode for your agents").select_option("act")
    page.get_by_role("button", name="Save").click()
    expect(page.get_by_role("status")).to_contain_text("Saved")
    assert changed(team) == {
        "supervisor.cooldown_s": 120,
        "supervisor.max_steers": 2,
        "judge.daily_tokens": 20_000_000,
        "surface.persona": "Be brief.\n\nBe kind.",
        "surface.families.web.tools": ["web_fetch", "web_search"],
        "surface.families.web.keywords": [],
    }
    assert team.as_admin("GET", "/v1/preferences").json() == {"mode": "act", "escalation": None, "surface": {}}

    page.get_by_label("judge.model").fill("typed-model")
    page.get_by_role("button", name="Test connection").click()
    expect(page.get_by_role("status")).to_contain_text("answered a worker's call")
    assert "typed-model" in [body["model"] for _, _, body in team.judge.requests]
    look(page, "settings")
    page.get_by_label("team-chat").check()
    page.get_by_role("button", name="Send a test").click()
    expect(page.get_by_role("alert")).to_contain_text("team-chat:")
    page.locator("[name=reset][value='supervisor.cooldown_s']").click()
    expect(cooldown).to_have_value("300")
    expect(page.get_by_role("status")).to_contain_text("not saved yet")
    expect(page.get_by_label("judge.model")).to_have_value("typed-model")
    expect(page.get_by_label("team-chat")).to_be_checked()
    assert "judge.model" not in changed(team)


def test_a_broken_settings_file_is_shown_and_origins_stay_right(team, page):
    file = team.folder / "config/runtend.toml"
    good = file.read_text()
    file.write_text(f"{good}\n[oops")
    try:
        log_in(page, team.secret("admin-token"), "/settings")
        expect(page.get_by_text("not valid TOML")).to_be_visible()
        expect(page.locator(".setting", has_text="watch.first_check_s").locator(".pill")).to_have_text("file")
    finally:
        file.write_text(good)


def test_back_and_then_save_undoes_nobodys_change(team, admin):
    admin.get_by_label(COOLDOWN).fill("120")
    admin.locator("select[name=mode]").select_option("act")
    press(admin, "Save")
    change(team, {COOLDOWN: 60, "mode": None, "supervisor.max_steers": 2})
    admin.go_back()
    press(admin, "Save")
    assert changed(team) == {COOLDOWN: 60, "supervisor.max_steers": 2}


def test_reloading_after_reset_does_not_reset_again(team, admin):
    change(team, {COOLDOWN: 120})
    admin.reload()
    press(admin, "Reset")
    assert changed(team) == {}
    change(team, {COOLDOWN: 120})
    admin.reload()
    assert changed(team) == {COOLDOWN: 120}
    expect(admin.get_by_text("was reset")).to_have_count(0)


def test_reloading_after_a_test_does_not_call_again(team, admin):
    press(admin, "Test connection")
    expect(admin.get_by_role("status")).to_contain_text("answered a worker's call")
    calls = len(team.judge.requests)
    admin.reload()
    assert len(team.judge.requests) == calls


def test_the_second_of_two_admins_on_one_field_is_told_and_can_then_insist(team, admin):
    admin.get_by_label(COOLDOWN).fill("120")
    admin.get_by_label("supervisor.max_steers").fill("9")
    change(team, {COOLDOWN: 60})
    press(admin, "Save")
    expect(admin.get_by_role("alert")).to_contain_text(f'Nothing was saved: {COOLDOWN} was changed to "60"')
    assert changed(team) == {COOLDOWN: 60}
    press(admin, "Save")
    assert changed(team) == {COOLDOWN: 120, "supervisor.max_steers": 9}


def test_reset_does_not_remove_a_value_that_the_page_never_showed(team, admin):
    change(team, {COOLDOWN: 120})
    admin.reload()
    change(team, {COOLDOWN: 60})
    press(admin, "Reset")
    expect(admin.get_by_role("alert")).to_contain_text(f'Nothing was reset: {COOLDOWN} was changed to "60"')
    assert changed(team) == {COOLDOWN: 60}


def test_a_members_own_choice_that_was_changed_elsewhere_is_not_undone_either(team, admin):
    admin.get_by_label("Mode for your agents").select_option("observe")
    team.as_admin("PUT", "/v1/preferences", json={"mode": "act"})
    press(admin, "Save")
    expect(admin.get_by_role("alert")).to_contain_text('your mode was changed to "act"')
    assert team.as_admin("GET", "/v1/preferences").json()["mode"] == "act"


@pytest.mark.parametrize(
    ("name", "tools", "words"),
    [
        ("workflow", "web_fetch", "already a tool family called workflow"),
        ("WEB", "web_fetch", "already a tool family called web"),
        (" ", "web_fetch", "needs a name"),
        ("search", "", "needs tools"),
    ],
)
def test_a_new_family_that_would_replace_one_or_be_dropped_is_refused(team, admin, name, tools, words):
    change(team, {"surface.families.web.tools": ["web_search"]})
    add_family(admin, name, tools)
    expect(admin.get_by_role("alert")).to_contain_text(words)
    expect(admin.get_by_label("Its tools")).to_have_value(tools)
    assert changed(team) == {"surface.families.web.tools": ["web_search"]}


def test_an_edit_to_a_family_that_is_gone_is_not_called_saved(team, admin):
    change(team, {"surface.families.web.tools": ["web_search"]})
    admin.reload()
    admin.locator("summary", has_text="Surface").click()
    admin.get_by_label("surface.families.web.tools").fill("web_fetch")
    change(team, {"surface.families.web.tools": None})
    press(admin, "Save")
    expect(admin.get_by_role("alert")).to_contain_text("surface.families.web.tools was removed")


def test_the_test_of_the_judge_waits_for_the_typed_timeout(team, admin, monkeypatch):
    """The judge never finishes its answer, so only the worker's deadline ends the call."""
    change(team, {"judge.timeout_s": 0.5})
    admin.reload()
    monkeypatch.setattr(team.judge, "reply", team.judge.reply)
    team.judge.drips()
    admin.locator("summary", has_text="Judge").click()
    admin.get_by_label("judge.timeout_s").fill("18")
    admin.set_default_timeout(90_000)
    press(admin, "Test connection")
    expect(admin.get_by_role("alert")).to_contain_text("no answer within judge.timeout_s")


def test_same_check_is_described_as_its_rule_works(admin):
    expect(admin.locator("label[for='supervisor.same_check.enabled']")).to_contain_text("after edit upon edit")
