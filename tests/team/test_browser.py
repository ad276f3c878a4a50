"""The dashboard and Flower in a real Chromium. Set SCREENSHOTS to a folder to keep pictures."""

import math
import os
import shutil
import time

import httpx
import pytest
from playwright.sync_api import expect, sync_playwright

from tests.support.deployment import Deployment
from tests.support.judge_server import KEY, JudgeServer
from tests.support.programs import require
from tests.support.waiting import eventually

pytestmark = pytest.mark.xdist_group("browser")
expect.set_options(timeout=30_000)

MARKUP = "<img src=x onerror=alert(1)><b>bold</b>"
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]


class Member:
    def __init__(self, team, name):
        self.team, self.token, self.seq = team, team.member(name)["RUNTEND_TOKEN"], 0
        self.send(
            {"type": "session", "session": "s1", "host": "dsh", "machine": "gpu-1", "cwd": f"/home/{name}/ranker"}
        )

    def send(self, *events):
        filled = [
            {"at": time.time(), "supervised": True, "project": "ranker", "mode": "act"} | event for event in events
        ]
        numbered = [event | {"seq": self.seq + number} for number, event in enumerate(filled, 1)]
        self.seq += len(events)
        headers = {"Authorization": f"Bearer {self.token}"}
        self.team.http.post("/v1/batches", json={"spool": "x", "events": numbered}, headers=headers).raise_for_status()

    def job(self, name, purpose, lines):
        began = time.time() - 10 * len(lines)
        spec = {"session": "s1", "purpose": purpose, "command": "python train.py", "machine": "gpu-1", "pid": 7}
        self.send(
            {"type": "started", "watch": name, "at": began} | spec,
            *(self.line(name, line) | {"at": began + 10 * n} for n, line in enumerate(lines, 1)),
        )

    def line(self, name, text):
        return {"type": "output", "watch": name, "source": "stdout", "lines": [text]}


def losses(count):
    return [f"step={step} loss={0.6 + 2 * math.exp(-step / 25) + math.sin(step) / 25:.3f}" for step in range(count)]


@pytest.fixture(scope="module")
def team(tmp_path_factory):
    require(shutil.which("chromium"), "chromium")
    with JudgeServer() as judge:
        judge.says("continue", 600, "The loss fell steadily")
        settings = f"""
            watch.first_check_s = 1
            judge = {{ provider = "deepseek", base_url = "{judge.url}", api_key = "{KEY}" }}
            escalation.destinations.team-chat = "json://127.0.0.1:9/"
        """
        with Deployment(tmp_path_factory.mktemp("team") / "server", settings).up() as team:
            eventually(lambda: team.healthy("flower"))
            yield team


@pytest.fixture(scope="module")
def browser(team):
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"), args=QUIET)


@pytest.fixture
def page(browser, team):
    page = browser.new_page(base_url=team.url, viewport={"width": 1180, "height": 800})
    complaints = []
    page.on("console", lambda message: "Content Security Policy" in message.text and complaints.append(message.text))
    page.on("pageerror", lambda error: complaints.append(error))
    page.on("request", lambda request: request.url.startswith(team.url) or complaints.append(request.url))
    yield page
    page.close()
    assert complaints == []


def log_in(page, token, path="/"):
    page.goto(path)
    page.get_by_label("Your token").fill(token)
    with page.expect_navigation():
        page.get_by_role("button", name="Log in").click()


def look(page, name):
    """It must fit a phone too."""
    for form, width, scheme in (("phone", 375, "dark"), ("desk", 1180, "light")):
        page.set_viewport_size({"width": width, "height": 800})
        page.emulate_media(color_scheme=scheme)
        assert page.evaluate("() => document.documentElement.scrollWidth") <= width
        if folder := os.environ.get("SCREENSHOTS"):
            page.screenshot(path=f"{folder}/{name}-{form}.png", full_page=True)


def test_a_member_sees_trouble_arrive_and_deals_with_it(team, page):
    ada, bob = Member(team, "ada"), Member(team, "bob")
    bob.job("w1", "Index the product catalogue", [f"shard {number}/400" for number in range(30)])
    ada.job("w1", "Fine-tune the ranking model", losses(90))
    ada.job("w2", "Sweep the learning rate", losses(20))
    log_in(page, ada.token)
    expect(page.get_by_text("Index the product catalogue")).to_be_visible()
    expect(page.get_by_role("link", name="Index the product")).to_have_count(0)

    ada.job("w3", "Train the query encoder", [*losses(80), *(f"step={step} loss=nan" for step in range(80, 90))])
    failure = {"type": "tool_result", "session": "s1", "tool": "bash", "exit_code": 1, "output": "KeyError: 'rank'"}
    ada.send(*(failure | {"input": {"command": f"python eval.py --seed {n}"}, "batch": n} for n in range(3)))
    attention = page.locator("section", has_text="Needs attention")
    expect(attention).to_contain_text("failure streak")
    look(page, "overview")
    attention.get_by_role("link", name="Train the query encoder").click()
    expect(page.locator("svg .incident")).to_have_count(1)

    page.get_by_role("button", name="Check now").click()
    page.locator("summary", has_text="The loss fell steadily").first.click()
    expect(page.locator("details[open]")).to_contain_text("Purpose: Train the query encoder")
    look(page, "watch")
    ada.send(ada.line("w3", "a new line"))
    expect(page.locator("section", has_text="Latest output")).to_contain_text("a new line")
    expect(page.locator("details[open]")).to_have_count(1)

    page.get_by_role("button", name="Mute for an hour").click()
    expect(page.get_by_role("button", name="Unmute")).to_be_visible()
    page.once("dialog", lambda dialog: dialog.accept())
    page.get_by_role("button", name="Stop watching").click()
    expect(page.locator(".heading")).to_contain_text("detached")
    page.get_by_role("link", name="s1").click()
    expect(page.locator("section", has_text="Steers").last).to_contain_text("has failed 3 times")
    look(page, "session")


def test_markup_stays_text_and_revoking_ends_the_login(team, page):
    eve = Member(team, "eve")
    eve.job("w1", MARKUP, [MARKUP, f"{MARKUP}: No space left on device"])
    log_in(page, eve.token, "/watches/eve/w1")
    expect(page.get_by_role("heading", level=1)).to_have_text(MARKUP)
    expect(page.locator("pre").first).to_contain_text(MARKUP)
    expect(page.locator("main img")).to_have_count(0)
    team.as_admin("DELETE", "/v1/tokens/eve")
    expect(page.get_by_label("Your token")).to_be_visible()


def test_an_admin_changes_a_setting_and_tests_the_judge(team, page):
    log_in(page, team.secret("admin-token"), "/settings")
    cooldown = page.get_by_label("supervisor.cooldown_s")
    cooldown.fill("soon")
    cooldown.press("Enter")
    expect(page.get_by_role("alert")).to_contain_text("bad value for supervisor.cooldown_s")
    cooldown.fill("120")
    page.get_by_role("button", name="Save the team's").click()
    expect(page.get_by_role("status")).to_contain_text("Saved")
    settings = team.as_admin("GET", "/v1/settings").json()
    assert {name: row["value"] for name, row in settings.items() if row["origin"] == "page"} == {
        "supervisor.cooldown_s": 120
    }
    page.get_by_role("button", name="Test connection").click()
    expect(page.get_by_role("status")).to_contain_text("answered a worker's call")
    look(page, "settings")
    page.get_by_role("button", name="Reset").click()
    expect(cooldown).to_have_value("300")

    page.get_by_label("team-chat").check()
    page.get_by_role("button", name="Save yours").click()
    expect(page.get_by_label("team-chat")).to_be_checked()


def test_lessons_are_listed_shared_and_deleted(team, page):
    lee = Member(team, "lee")
    result = {"type": "tool_result", "session": "s1", "tool": "bash", "exit_code": 0, "input": {"command": "make test"}}
    failure = result | {"exit_code": 2, "output": "fatal error: openssl/ssl.h: No such file or directory"}
    fix = result | {"input": {"command": "apt-get install libssl-dev"}}
    lee.send(failure, failure, fix, result, {"type": "harvest", "session": "s1"})
    log_in(page, lee.token, "/memory")
    eventually(lambda: page.reload() and page.get_by_text("libssl-dev").count())
    page.get_by_role("button", name="Share").click()
    expect(page.get_by_text("shared with the team")).to_be_visible()
    look(page, "memory")
    page.once("dialog", lambda dialog: dialog.accept())
    page.get_by_role("button", name="Delete").click()
    expect(page.get_by_text("No lessons yet")).to_be_visible()


def test_flower_needs_its_login_changes_nothing_and_shows_ids_alone(team, browser):
    login = ("admin", team.secret("flower-password"))
    Member(team, "kim").job("w9", "a private purpose", ["a private line: No space left on device"])
    with httpx.Client(base_url=team.flower_url, auth=login, verify=False, timeout=30) as flower:
        assert flower.get("/tasks", auth=None).status_code == 401
        assert flower.post("/api/task/send-task/runtend.digest").status_code == 403
        eventually(lambda: "kim/w9" in flower.get("/api/tasks").text)
        (judge,) = [name for name in flower.get("/api/workers?status=1").json() if name.startswith("judge")]
        asked = {"workername": judge, "refresh": 1}
        workers = eventually(lambda: "kim/w9" in (text := flower.get("/api/workers", params=asked).text) and text)
        shown = workers + flower.get("/api/tasks").text
    assert "scheduled" in workers
    assert not any(secret in shown for secret in ("private", KEY, team.secret("redis-password")))

    page = browser.new_page(http_credentials=dict(zip(("username", "password"), login, strict=True)))
    page.goto(f"{team.flower_url}/tasks")
    expect(page.get_by_text("runtend.check").first).to_be_visible()
    if folder := os.environ.get("SCREENSHOTS"):
        page.screenshot(path=f"{folder}/flower.png")
