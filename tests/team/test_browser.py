"""The dashboard and Flower in a real Chromium."""

import math
import os
from datetime import datetime, timedelta, timezone

import httpx
import pytest
from playwright.sync_api import expect

from tests.release.use import fixed
from tests.support.judge_server import KEY
from tests.support.waiting import eventually
from tests.team.pages import MARKUP, Member, log_in, look

pytestmark = pytest.mark.xdist_group("browser")


def losses(count):
    return [f"step={step} loss={0.6 + 2 * math.exp(-step / 25) + math.sin(step) / 25:.3f}" for step in range(count)]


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
    ada.send({"type": "user_message", "session": "s1", "text": "Find out why the ranker's evaluation crashes"})
    ada.job("w4", "Export the embeddings", ["wrote shard 1", "wrote shard 2"])
    ada.end("w4", 1)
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
    expect(page.locator(".timeline .output")).to_contain_text("a new line")
    expect(page.locator("details[open]")).to_have_count(1)

    page.get_by_role("button", name="Mute for an hour").click()
    expect(page.get_by_role("button", name="Unmute")).to_be_visible()
    expect(page.locator(".heading .pill", has_text="muted")).to_be_visible()
    expect(page.locator("svg .non-finite").first).to_be_attached()
    page.get_by_role("button", name="Useful").click()
    page.once("dialog", lambda dialog: dialog.accept())
    page.get_by_role("button", name="Stop watching").click()
    expect(page.locator(".heading")).to_contain_text("unwatched")
    page.get_by_role("link", name="s1").click()
    expect(page.locator(".timeline")).to_contain_text("has failed 3 times")
    ada.poll()
    expect(page.locator(".heading")).to_contain_text("stuck")
    look(page, "session")
    page.get_by_role("link", name="Week").click()
    expect(page.locator("tr", has_text="the loss has turned nan")).to_contain_text("useful")
    look(page, "week")


def test_a_page_says_when_it_is_not_current(team, page):
    Member(team, "una").job("w1", "Count the rows", ["row 1"])
    log_in(page, team.member("una")["RUNTEND_TOKEN"])
    page.get_by_role("link", name="Count the rows").select_text()
    expect(page.get_by_role("status")).to_contain_text("while text is selected")
    page.evaluate("getSelection().empty()")
    expect(page.get_by_role("status")).to_be_hidden()
    page.route("**/*", lambda route: route.abort())
    expect(page.get_by_role("alert")).to_contain_text("not answering")
    expect(page.locator("main")).to_have_css("filter", "grayscale(1)")
    page.unroute("**/*")
    expect(page.get_by_role("alert")).to_be_hidden()


def test_a_prompt_is_listed_first_and_counted_in_the_title_of_every_page(team, page):
    ivy = Member(team, "ivy")
    ivy.job("w1", "Build the image", ["step 1"])
    ivy.end("w1", 1)
    log_in(page, ivy.token, "/settings")
    expect(page).to_have_title("(1) Settings · runtend")
    ivy.ask("permission", MARKUP)
    expect(page).to_have_title("(2) Settings · runtend")
    for name in ("Jobs", "Sessions", "Week", "Memory", "Overview"):
        ivy.poll()
        page.get_by_role("link", name=name, exact=True).click()
        expect(page).to_have_title(f"(2) {name} · runtend")

    first = page.locator("tbody tr").first
    expect(first).to_contain_text(MARKUP)
    look(page, "prompt-listed")
    first.get_by_role("link").click()
    expect(page.locator(".standing pre")).to_have_text(MARKUP)
    look(page, "prompt")
    ivy.ask(None)
    expect(page).to_have_title("(1) dsh session · runtend")


def test_the_week_updates_itself_and_turns_grey(team, page):
    wes = Member(team, "wes")
    log_in(page, wes.token, "/week")
    wes.job("w1", "Train the reranker", [*losses(9), *["loss=nan"] * 5])
    expect(page.get_by_role("link", name="Train the reranker")).to_be_visible()
    page.route("**/*", lambda route: route.abort())
    expect(page.locator("main")).to_have_css("filter", "grayscale(1)")


def test_mark_seen_keeps_the_search_and_the_page(team, page):
    mia = Member(team, "mia")
    for name in ("w1", "w2"):
        mia.job(name, "Deploy a/b", ["step 1"])
        mia.end(name, 1)
    mia.ask("answer", "Which region?")
    log_in(page, mia.token)
    for typed in ("/sessions?query=region&state=blocked", "/watches?query=deploy+a/b&state=failed&limit=1&page=2"):
        mia.poll()
        page.goto(typed)
        page.get_by_role("button", name="Mark seen").click()
        expect(page.get_by_role("button", name="Mark seen")).to_have_count(0)
        expect(page).to_have_url(typed.replace("a/b", "a%2Fb"))
    expect(page).to_have_title("(1) Jobs · runtend")

    page.set_viewport_size({"width": 375, "height": 300})
    page.goto("/")
    page.get_by_role("button", name="Mark seen").click()
    expect(page).to_have_title("Overview · runtend")
    eventually(lambda: page.evaluate("scrollY"))


def test_a_bad_end_needs_attention_until_it_is_opened_and_times_are_the_readers(team, page):
    fay = Member(team, "fay")
    fay.job("w1", "Distil the model", [*losses(9), *["loss=nan"] * 5])
    log_in(page, fay.token, "/watches/fay/w1")
    fay.end("w1", 0)
    expect(page.locator(".heading")).to_contain_text("unconfirmed")
    shown = page.locator(".timeline .end time")
    there = datetime.fromisoformat(shown.get_attribute("datetime")).astimezone(timezone(timedelta(hours=8)))
    expect(shown).to_contain_text(f"{there:%H:%M:%S}")
    page.goto("/")
    page.locator("section", has_text="Needs attention").get_by_role("link", name="Distil the model").click()
    page.get_by_role("link", name="Overview").click()
    expect(page.locator("section", has_text="Finished lately")).to_contain_text("Distil the model")
    expect(page.locator("section", has_text="Needs attention").get_by_text("Distil the model")).to_have_count(0)


def test_search_filters_and_pages_are_in_the_url(team, page):
    gus = Member(team, "gus")
    for number in range(30):
        gus.job(f"w{number}", f"Render frame {number}", ["rendering"])
        gus.end(f"w{number}", 0)
    log_in(page, gus.token, "/watches?owner=gus")
    page.get_by_label("Search").fill("render")
    page.get_by_label("State").select_option("succeeded")
    page.get_by_role("button", name="Find").click()
    expect(page.get_by_text("1 to 25 of 30")).to_be_visible()
    look(page, "jobs")
    page.get_by_role("link", name="Next").click()
    expect(page).to_have_url("/watches?query=render&owner=gus&state=succeeded&page=2")
    expect(page.locator("tbody tr")).to_have_count(5)
    page.get_by_role("link", name="Sessions").click()
    expect(page.locator("tbody tr")).to_have_count(1)
    look(page, "sessions")


@pytest.mark.parametrize(
    ("path", "words"), [("/nowhere", "no such page"), ("/logout", "not a page"), ("/watches?page=x", "Page")]
)
def test_errors_are_pages(team, page, path, words):
    log_in(page, team.secret("admin-token"))
    page.goto(path)
    expect(page.get_by_role("alert")).to_contain_text(words)


def test_markup_stays_text_and_revoking_ends_the_login(team, page):
    eve = Member(team, "eve")
    eve.job("w1", MARKUP, [MARKUP, f"{MARKUP}: No space left on device"])
    log_in(page, eve.token, "/watches/eve/w1")
    expect(page.get_by_role("heading", level=1)).to_have_text(MARKUP)
    expect(page.locator("pre").first).to_contain_text(MARKUP)
    expect(page.locator("main img")).to_have_count(0)
    team.as_admin("DELETE", "/v1/tokens/eve")
    expect(page.get_by_label("Your token")).to_be_visible()


def test_lessons_are_listed_shared_and_deleted(team, page):
    lee = Member(team, "lee")
    result = {"type": "tool_result", "session": "s1", "tool": "bash", "exit_code": 0, "input": {"command": "make test"}}
    failure = result | {"exit_code": 2, "output": "fatal error: openssl/ssl.h: No such file or directory"}
    fix = result | {"input": {"command": "apt-get install libssl-dev"}}
    lee.send(failure, failure, fix, result, {"type": "harvest", "session": "s1"})
    log_in(page, lee.token, "/memory?query=fatal")
    eventually(lambda: page.reload() and page.get_by_text("libssl-dev").count())
    page.get_by_role("button", name="Share").click()
    expect(page.get_by_text("shared with the team")).to_be_visible()
    expect(page).to_have_url("/memory?query=fatal")
    look(page, "memory")
    page.once("dialog", lambda dialog: dialog.accept())
    page.get_by_role("button", name="Delete").click()
    expect(page.get_by_text("No lesson matches")).to_be_visible()
    page.get_by_role("link", name="Memory").click()
    expect(page.get_by_text("No lessons yet")).to_be_visible()


def test_one_of_two_repositories_with_the_same_name_is_shared(team, page):
    omar = Member(team, "omar")
    for name, repository in (("ours", "git.example.com/acme/ranker"), ("theirs", f"gpu-1:/{MARKUP}&/ranker")):
        omar.send({"type": "session", "session": name, "host": "dsh", "repository": repository})
        omar.send(*(event | {"session": name} for event in [*fixed(name), {"type": "harvest"}]))
    log_in(page, omar.token, "/memory")
    eventually(lambda: page.reload() and page.get_by_role("button", name="Share").count() == 2)
    ours = page.locator(".setting", has_text="git.example.com/acme/ranker")
    theirs = page.locator(".setting", has_text=MARKUP)
    ours.get_by_role("button", name="Share").click()
    expect(ours).to_contain_text("shared with the team")
    expect(theirs).to_contain_text("yours alone")
    look(page, "projects")
    theirs.get_by_role("link", name="1 lesson").click()
    expect(page.get_by_text("pip install pyours")).to_have_count(0)
    expect(page.get_by_text("pip install pytheirs")).to_be_visible()

    page.context.clear_cookies()
    log_in(page, Member(team, "noor").token, "/memory")
    expect(page.get_by_text("pip install pyours")).to_be_visible()
    expect(page.get_by_text("pip install pytheirs")).to_have_count(0)

    page.context.clear_cookies()
    log_in(page, omar.token, "/memory")
    ours.get_by_role("button", name="Stop sharing").click()
    expect(ours).to_contain_text("yours alone")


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
