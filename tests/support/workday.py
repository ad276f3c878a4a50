"""An invented afternoon of three agents and five jobs, told to a machine's real monitor through its API."""

import secrets
import threading
import time
from contextlib import suppress

import httpx

BATCH_EVENTS = 400
BEAT_S = 2
LINE_EVERY_S = 20
CHECKOUT = "7f3c2a9e-51b4-4c0d-9a67-d2e8f1b03c55"
BACKFILL = "0198c4d2-77aa-7e31-b2f0-5c9d41e6a8b7"
GUIDE = "0198c4d2-91e0-7b52-8d14-f07a3b2c6e90"


class Workday:
    """While it is entered, it keeps its agents and jobs in contact, and the jobs at work."""

    def __init__(self, machine, laptop="laptop", terminal=None):
        self._machine = machine
        self._laptop = laptop
        self._terminal = terminal
        self._api = httpx.Client(verify=False, trust_env=False)
        self._jobs = {}  # Each live one's start, and its line after so many seconds.
        self._over = threading.Event()
        self._beating = threading.Thread(target=self._beat)

    def __enter__(self):
        assert self._machine.call("status").returncode == 0  # It starts the monitor.
        self._begin_agents()
        self._begin_jobs()
        self._beating.start()
        return self

    def __exit__(self, *_):
        self._over.set()
        self._beating.join()
        self._api.close()

    def send(self, *events):
        for start in range(0, len(events), BATCH_EVENTS):
            batch = events[start : start + BATCH_EVENTS]
            numbered = [{"at": time.time(), "seq": seq} | event for seq, event in enumerate(batch, 1)]
            self._post("/v1/batches", {"spool": secrets.token_hex(8), "events": numbered})

    def open(self, session, host, project, ago_s, machine=None, **more):
        opening = {"type": "session", "session": session, "host": host, "project": project, "supervised": True}
        self.send(opening | {"machine": machine or self._laptop, "cwd": f"/src/{project}", "at": ago(ago_s)} | more)

    def tell(self, session, kind, ago_s=0, **fields):
        self.send({"type": kind, "session": session, "at": ago(ago_s)} | fields)

    def start(self, watch, session, ago_s, line, machine=None, **spec):
        began = ago(ago_s)
        events = [{"type": "started", "session": session, "machine": machine or self._laptop, "at": began} | spec]
        for after_s in [*range(0, ago_s, LINE_EVERY_S), ago_s]:
            events.append({"type": "output", "source": "stdout", "lines": [line(after_s)], "at": began + after_s})
        self.send(*(event | {"watch": watch} for event in events))
        self._jobs[watch] = (began, line)

    def _begin_agents(self):
        self.open(CHECKOUT, "claude-code", "storefront", 1900, terminal=self._terminal)
        self.tell(CHECKOUT, "user_message", 900, text="Add Apple Pay to the checkout page")
        self.tell(CHECKOUT, "needs", 250, needs="permission", asked="Bash: npx prisma migrate deploy")

        self.open(BACKFILL, "codex", "billing-api", 1500, machine="devbox")
        self.tell(BACKFILL, "user_message", 1100, text="Fix the rounding of partial refunds")

        self.open(GUIDE, "dsh", "docs-site", 2400)
        self.tell(GUIDE, "user_message", 1400, text="Rewrite the webhooks guide for v3")
        self.tell(GUIDE, "assistant_message", 420, text="The guide is rewritten, and all 14 examples run.")
        self.tell(GUIDE, "turn_end", 420)

    def _begin_jobs(self):
        self.start("w-5d1e07b2", CHECKOUT, 1800, _served, command="npm run dev")
        self.start("w-9a40c6f3", BACKFILL, 200, _tested, "devbox", command="pytest tests/refunds", foreground=True)

        self.open("term-1", "terminal", "ranker", 3000, "gpu-02", supervised=False)
        self.start("w-c27b91e4", "term-1", 3000, _trained, "gpu-02", purpose="Train the click model")
        self.open("term-2", "terminal", "search", 1300, "devbox", supervised=False)
        self.start("w-e83f5a10", "term-2", 1300, _indexed, "devbox", purpose="Reindex the catalogue")
        self.open("term-3", "terminal", "storefront", 800, supervised=False)
        self.start("w-1b6d48c9", "term-3", 60, lambda _: "Step 4 : RUN npm ci", command="docker build .")
        del self._jobs["w-1b6d48c9"]
        self.send({"type": "ended", "watch": "w-1b6d48c9", "how": "exited", "exit_code": 0})

    def _beat(self):
        while not self._over.wait(BEAT_S):
            events = []
            for watch, (began, line) in list(self._jobs.items()):
                lines = [line(int(time.time() - began))]
                events.append({"type": "output", "watch": watch, "source": "stdout", "lines": lines})
            with suppress(httpx.HTTPError):  # A test may have stopped the monitor.
                self._post("/v1/poll", {"sessions": [CHECKOUT, BACKFILL, GUIDE]})
                self.send(*events)

    def _post(self, path, body):
        record = self._machine.local.record()
        headers = {"Authorization": f"Bearer {record.token}"}
        self._api.post(record.url + path, json=body, headers=headers).raise_for_status()


def ago(seconds):
    return time.time() - seconds


def _served(seconds):
    return f"GET /checkout?cart={seconds + 4100} 200 in 38ms"


def _tested(seconds):
    return f"[{seconds}/520] test_partial_refund PASSED"


def _indexed(seconds):
    return f"batch {seconds}/1750 indexed"


def _trained(seconds):
    if seconds > 2850:
        return f"step {seconds * 4}/40000 loss=nan"
    return f"step {seconds * 4}/40000 loss={900 / (seconds + 400):.4f}"
