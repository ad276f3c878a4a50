"""An agent's host, as far as its link can tell."""

import json

from tests.release.monitors import json_lines
from tests.support.waiting import eventually

LINK = ("runtend.hosts.dsh",)
RELEASES_LINK = ("runtend.link.bridge", "--host=dsh")


class Agent:
    """It speaks to the link as DSH's plugin does."""

    def __init__(self, machine, python, session, env=None, cwd=None, link=LINK):
        self._session = session
        self._calls = 0
        self._link = machine.spawn([python, "-P", "-m", *link, "--mode=act"], env)
        self.say("open", cwd=str(cwd or machine.folder))

    def say(self, op, **fields):
        self._link.tell(json.dumps({"op": op, "session": self._session} | fields))

    def hear(self, op, condition):
        def heard():
            said = json_lines(self._link.stdout.rpartition("\n")[0])
            return next((line for line in said if line["op"] == op and condition(line)), None)

        return eventually(heard)

    def call(self, tool, **arguments):
        self._calls += 1
        self.say("call", id=self._calls, tool=tool, arguments=arguments)
        result = self.hear("result", lambda line: line["id"] == self._calls)
        assert "text" in result, result
        return result["text"]

    def read(self, kind):
        """Return the first message of that kind, and report it as seen."""
        message = self.hear("deliver", lambda line: line["text"].startswith(f"[runtend] {kind}"))
        self.say("seen", message=message["id"])
        return message["text"]

    def crash(self):
        self._link.kill()

    def leave(self):
        self._link.process.stdin.close()
        self._link.expect('"closed"', stream="stdout")
        self._link.kill()  # It would wait a while for us, its host, to exit.


def append(log, lines):
    with log.open("a") as file:
        file.writelines(f"{line}\n" for line in lines)
