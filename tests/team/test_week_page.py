"""What the Week page and a watch's timeline call a recovery."""

import pytest
from playwright.sync_api import expect

from runtend.protocol.events import TRIAL_PURPOSE
from tests.support.waiting import eventually
from tests.team.pages import Member, log_in

pytestmark = pytest.mark.xdist_group("browser-week")

NAN = [f"step={step} loss={loss}" for step, loss in enumerate([2.1, 2.0, "nan", "nan", "nan"])]


def test_only_a_recovery_or_the_jobs_end_counts_as_over(team, page):
    ada = Member(team, "ada")
    for name in ("recovers", "rated", "dismissed"):
        ada.job(name, f"The job that is {name}", NAN)
    ada.job("trial", TRIAL_PURPOSE, ["OSError: No space left on device"])
    for name in ("recovers", "rated", "dismissed", "trial"):
        eventually(lambda name=name: team.as_admin("GET", f"/v1/watches/{name}?owner=ada").json().get("messages"))
    ada.send(*(ada.line("recovers", f"step={step} loss={1 / step}") for step in range(5, 15)))

    log_in(page, ada.token, "/watches/ada/recovers")
    expect(page.locator(".timeline")).to_contain_text("Recovered from nan_loss")

    page.goto("/watches/ada/rated")
    page.get_by_role("button", name="Wrong").click()
    expect(page.locator(".timeline")).to_contain_text("Incident rated wrong: nan_loss")
    expect(page.locator(".timeline")).not_to_contain_text("Recovered")

    page.goto("/watches/ada/dismissed")
    page.once("dialog", lambda dialog: dialog.accept())
    page.get_by_role("button", name="Stop watching").click()
    expect(page.locator(".heading")).to_contain_text("unwatched")

    page.goto("/week")
    expect(page.locator("tbody tr")).to_have_count(3)
    expect(page.locator(".tiles")).to_contain_text("the median of 1 whose job then recovered or ended")
    for name in ("rated", "dismissed"):
        row = page.locator("tr", has=page.locator(f"a[href$='/{name}']"))
        expect(row.locator("[data-label='Over after']")).to_have_text("-")
