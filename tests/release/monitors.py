"""A monitor of any release, driven through its commands and its HTTP API alone."""

import json
import re
import secrets
import time

import httpx

from tests.support.waiting import eventually


class Monitor:
    def __init__(self, api, token, clock):
        self.api = api
        self.token = token
        self._at = clock  # The link's clock, which moves a second with each event.

    def request(self, method, path, body=None, token=None):
        return self.api.request(method, path, json=body, headers={"Authorization": f"Bearer {token or self.token}"})

    def call(self, method, path, body=None, token=None):
        answer = self.request(method, path, body, token)
        assert answer.is_success, f"{method} {path}: {answer.text}"
        return answer.json()

    def send(self, *events):
        numbered = [event | {"seq": seq, "at": self._at + seq} for seq, event in enumerate(events, 1)]
        self._at += len(events)
        accepted = self.call("POST", "/v1/batches", {"spool": secrets.token_hex(8), "events": numbered})
        assert accepted["unknown_watches"] + accepted["unknown_sessions"] + accepted["finished_watches"] == []

    def log(self, watch, lines):
        """Return the watch once the monitor has read the lines."""
        self.send(*({"type": "output", "watch": watch, "source": "stdout", "lines": [line]} for line in lines))
        return self.when(f"/v1/watches/{watch}", lambda status: status["tail"][-1:] == lines[-1:])

    def act(self, session, events):
        """Return the session once the monitor has read the events."""

        def counted(status):
            return (status["supervision"] or {}).get("events", 0)

        before = counted(self.call("GET", f"/v1/sessions/{session}"))
        self.send(*(event | {"session": session} for event in events))
        return self.when(f"/v1/sessions/{session}", lambda status: counted(status) >= before + len(events))

    def mail(self, session):
        """Notices are left out: on a slow machine there is one of lost contact."""
        messages = self.call("POST", "/v1/poll", {"sessions": [session]})["messages"]
        return [message for message in messages if message["kind"] != "notice"]

    def see(self, message):
        self.send({"type": "receipt", "message": message["id"], "receipt": "seen"})

    def when(self, path, condition):
        """Return what the path answers, once that meets the condition."""

        def fitting_answer():
            answer = self.request("GET", path)
            if answer.is_success and condition(answer.json()):
                return answer
            return None

        return self.until(fitting_answer).json()

    def until(self, condition):
        return eventually(condition)


class Running(Monitor):
    """The machine's local monitor, which this starts if need be."""

    def __init__(self, machine, behind_s):
        """Events are dated `behind_s` ago, so that a long story does not run into the future."""
        made = machine.call("token", "create", "local", "--admin")
        assert made.returncode == 0, made.stderr
        self.machine = machine
        self.url = re.search(r"http://127\.0\.0\.1:\d+", made.stderr)[0]
        api = httpx.Client(base_url=self.url, trust_env=False, verify=False, timeout=40)
        super().__init__(api, made.stdout.strip(), time.time() - behind_s)


class Restored(Monitor):
    """Today's monitor on a fake clock, over a saved dump of a release's Redis."""

    def __init__(self, scenario, saved):
        self._scenario = scenario
        scenario.now = saved["now"]
        scenario.configure(**saved["settings"])
        for command in saved["redis"]:
            scenario.redis.execute_command(*command)
        scenario.store.check_format()
        super().__init__(scenario.api, saved["tokens"]["local"], saved["now"] - 300)

    def until(self, condition):
        for _ in range(20):
            value = condition()
            if value:
                return value
            self._scenario.advance(0.5)
        raise AssertionError("the condition never came true")


def json_lines(text):
    return [json.loads(line) for line in text.splitlines()]
