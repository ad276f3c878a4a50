"""Real commands in an agent's foreground."""

import pytest

from tests.link.processes.conftest import linux_only

pytestmark = linux_only

LISTEN = "import socket, time; server = socket.create_server(('127.0.0.1', 0))\n"
SLEEP = "import time; time.sleep(900)"
WATCH = "import ctypes, os; os.read(ctypes.CDLL(None).inotify_init(), 99)"


def told(job, source, command, seconds=20, foreground=True):
    watched = job(source, spec={"command": command, "foreground": foreground}).settle().advance(seconds)
    return [message.summary for message in watched.messages]


@pytest.mark.parametrize(
    ("source", "command", "words"),
    [
        (f"{LISTEN}server.accept()", "python app.py", "listening for connections (127.0.0.1:"),
        (f"{LISTEN}import select; select.select([server], [], [], 900)", "npm run dev", "listening for connections"),
        (WATCH, "npx vitest", "watching for changes"),
        (WATCH, "tsc -w", "watching for changes"),
        (SLEEP, "tail -f app.log", "follows a log"),
        (SLEEP, "tail -f app.log | grep -i error | tail -5", "follows a log"),
        ("input()", "python setup.py", "waiting for input on stdin"),
    ],
)
def test_a_command_that_will_never_return_is_told_within_20_s(job, source, command, words):
    (summary,) = told(job, source, command)
    assert words in summary


@pytest.mark.parametrize(
    ("source", "command", "foreground"),
    [
        (f"{LISTEN}server.accept()", "npm run dev", False),
        (f"{LISTEN}server.accept()", "timeout 60 npm run dev", True),
        (f"{LISTEN}server.accept()", "npm test", True),
        (f"{LISTEN}time.sleep(900)", "python train.py", True),
        ("import threading; threading.Event().wait(900)", "npm start", True),
        (SLEEP, "tail -f app.log | grep -m1 ready", True),
        (SLEEP, "tail -f app.log | grep --line-buffered -iq ready", True),
        (SLEEP, "tail -f app.log | head -20", True),
        (SLEEP, "tail -f app.log | sed '/ready/q'", True),
        (SLEEP, "tail -f app.log | while read line; do test $line = ready && break; done", True),
        (WATCH, "grep -q ready <(tail -f app.log)", True),
        (WATCH, "tail --pid=4312 -f /dev/null", True),
        (WATCH, "inotifywait -e close_write model.pt", True),
        ("import socket as s; u = s.socket(type=s.SOCK_DGRAM); u.bind(('127.0.0.1', 0)); u.recv(1)", "dig a", True),
    ],
)
def test_one_that_will_or_that_nobody_waits_for_is_not(job, source, command, foreground):
    assert told(job, source, command, 100, foreground) == []


def test_a_script_that_runs_a_server_for_a_while_is_not_told(job):
    source = f"import os, threading\nif os.fork(): threading.Event().wait(900)\n{LISTEN}server.accept()"
    watched = job(source, spec={"command": "python smoke.py", "foreground": True}).settle(2)
    assert watched.advance(100).messages == []


def test_ranks_that_wait_for_each_other_are_no_server(job):
    source = f"import os, threading as t; os.fork()\n{LISTEN}t.Thread(target=server.accept).start(); t.Event().wait()"
    watched = job(source, spec={"command": "python ranks.py", "foreground": True}).settle(2)
    assert watched.advance(100).messages == []
