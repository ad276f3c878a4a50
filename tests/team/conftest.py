"""A team's monitor and a real Chromium, which the tests of one file share."""

import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.support.deployment import Deployment
from tests.support.judge_server import KEY, JudgeServer
from tests.support.programs import require
from tests.support.waiting import eventually

expect.set_options(timeout=30_000)

QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]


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
            team.judge = judge
            yield team


@pytest.fixture(scope="module")
def browser(team):
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"), args=QUIET)


@pytest.fixture
def page(browser, team):
    page = browser.new_page(
        base_url=team.url, viewport={"width": 1180, "height": 800}, timezone_id="Asia/Shanghai", locale="en-GB"
    )
    complaints = []

    def check_message(message):
        if "Content Security Policy" in message.text:
            complaints.append(message.text)

    def check_request(request):
        if not request.url.startswith(team.url):
            complaints.append(request.url)

    page.on("console", check_message)
    page.on("pageerror", lambda error: complaints.append(error))
    page.on("request", check_request)
    yield page
    page.close()
    assert complaints == []
