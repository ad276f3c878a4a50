"""What the tests of the dashboard's pages share. Set SCREENSHOTS to a folder to keep pictures."""

import os
import secrets
import time
from pathlib import Path

AXE = Path(__file__).parents[2] / "node_modules/axe-core/axe.min.js"
MARKUP = "<img src=x onerror=alert(1)><b>bold</b>"


class Member:
    def __init__(self, team, name):
        self.team = team
        self.token = team.member(name)["RUNTEND_TOKEN"]
        self.seq = 0
        self.spool = secrets.token_hex(4)
        self.send(
            {"type": "session", "session": "s1", "host": "dsh", "machine": "gpu-1", "cwd": f"/home/{name}/ranker"}
        )

    def send(self, *events):
        filled = [
            {"at": time.time(), "supervised": True, "project": "ranker", "mode": "act"} | event for event in events
        ]
        numbered = [event | {"seq": self.seq + number} for number, event in enumerate(filled, 1)]
        self.seq += len(events)
        self._post("/v1/batches", {"spool": self.spool, "events": numbered})

    def poll(self):
        """Show that the session's link is still there, as a real one does all the time."""
        self._post("/v1/poll", {"sessions": ["s1"]})

    def _post(self, path, body):
        self.team.http.post(path, json=body, headers={"Authorization": f"Bearer {self.token}"}).raise_for_status()

    def ask(self, needs, asked=""):
        self.send({"type": "needs", "session": "s1", "needs": needs, "asked": asked})

    def job(self, name, purpose, lines):
        began = time.time() - 10 * len(lines)
        spec = {"session": "s1", "purpose": purpose, "command": "python train.py", "machine": "gpu-1", "pid": 7}
        self.send(
            {"type": "started", "watch": name, "at": began} | spec,
            *(self.line(name, line) | {"at": began + 10 * n} for n, line in enumerate(lines, 1)),
        )

    def end(self, name, exit_code):
        self.send({"type": "ended", "watch": name, "how": "exited", "exit_code": exit_code})

    def line(self, name, text):
        return {"type": "output", "watch": name, "source": "stdout", "lines": [text]}


def log_in(page, token, path="/"):
    page.goto(path)
    page.get_by_label("Your token").fill(token)
    with page.expect_navigation():
        page.get_by_role("button", name="Log in").click()


def look(page, name):
    """Check that the page fits a phone and a desk, and that axe-core finds nothing serious in it."""
    audits = AXE.exists() or os.environ.get("CI")  # `make lint` installs it.
    screenshots = os.environ.get("SCREENSHOTS")
    if audits:
        page.evaluate(AXE.read_text())
    for form, width, scheme in (("phone", 375, "dark"), ("desk", 1180, "light")):
        page.set_viewport_size({"width": width, "height": 800})
        page.emulate_media(color_scheme=scheme)
        assert page.evaluate("() => document.documentElement.scrollWidth") <= width
        if audits:
            found = page.evaluate("() => axe.run()")["violations"]
            serious = [violation for violation in found if violation["impact"] in ("serious", "critical")]
            assert [(violation["id"], violation["nodes"][0]["html"]) for violation in serious] == []
        if screenshots:
            page.screenshot(path=f"{screenshots}/{name}-{form}.png", full_page=True)
