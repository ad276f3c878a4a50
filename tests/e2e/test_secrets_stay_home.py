"""Every form of secret, through real processes. Each place must get the masked line, or its silence proves nothing."""

import json
import re
import shutil
import sqlite3
import sys
import tempfile
import time
from contextlib import closing, suppress
from functools import cache
from pathlib import Path

import httpx

from runtend.text.secrets import MASK, LineRedactor, Redactor
from tests.release.agent import Agent
from tests.support.machine import python
from tests.support.secret_forms import FORMS, LETTERS, SIGNS
from tests.support.waiting import eventually

PRINTS_ITS_INPUT = "import sys; sys.stdout.writelines(sys.stdin)"
WATCHES_IN_A_SESSION = 64
OWN = "Hn4!Gd1~Wc0#Lb"  # Only the environment says that this is a secret.


def plain(text):
    """Letters and digits alone, since each place has its own way to quote and escape."""
    return re.sub(r"\\+[nt]|\\u\w{4}|[^A-Za-z0-9]", "", text)


@cache
def masked_line(form):
    lines = LineRedactor(Redactor()).lines(form.text.splitlines())
    return next(line for line in lines if MASK in line)


def expect_only_masked(read):
    def missing():
        text = plain(read())
        return [form.name for form in FORMS if plain(masked_line(form)) not in text]

    with suppress(AssertionError):  # What follows says more.
        eventually(lambda: not missing(), timeout=60)
    assert missing() == []
    sent = read()
    assert [form.name for form in FORMS if form.leaks(sent)] == []


def stored(machine):
    with suppress(FileNotFoundError):  # A spool goes when its link ends.
        return machine.stored().decode(errors="replace")
    return ""


def in_spool(machine, scratch):
    """From a copy, since the link locks its own. In the raw file, the end of a page may cut a line in two."""
    copy = Path(tempfile.mkdtemp(dir=scratch))
    with suppress(OSError, StopIteration, sqlite3.DatabaseError):
        log = next(machine.home.rglob("*-wal"))
        shutil.copytree(log.parent, copy, dirs_exist_ok=True)
        with closing(sqlite3.connect(copy / log.name.removesuffix("-wal"))) as spool:
            return "\n".join(body for (body,) in spool.execute("SELECT CAST(body AS TEXT) FROM events"))
    return ""


def check_now(machine, watches):
    monitor = machine.local.running()
    with httpx.Client(base_url=monitor.url, headers={"Authorization": f"Bearer {monitor.token}"}) as client:
        for watch in watches:
            client.post(f"/v1/watches/{watch}/check").raise_for_status()


def print_in_watched_jobs(agent, forms):
    for number in range(len(forms)):
        agent.say("job", job=f"job-{number}", command=f"mysql -p{LETTERS} shop{number}", started_at=time.time())
        wanted = {"job_id": f"job-{number}", "purpose": f"load part {number} with DB_PASSWORD={SIGNS}"}
        agent.say("call", id=number, tool="watch_job", arguments=wanted)
    for number, form in enumerate(forms):
        agent.hear("result", lambda line, number=number: line["id"] == number)
        agent.say("output", job=f"job-{number}", pieces=[{"source": "stdout", "text": f"{form.text}\n"}], next=1)


def test_no_form_reaches_the_spool(machine, webhook, tmp_path_factory):
    webhook.status = 503  # As the monitor, it accepts nothing, so all of it stays in the spool.
    environ = {"RUNTEND_URL": f"http://127.0.0.1:{webhook.server_port}", "RUNTEND_TOKEN": "unused", "DB_PASS": OWN}
    purpose = f"migrate with DB_PASSWORD={SIGNS}"
    command = [*python(PRINTS_ITS_INPUT), "--password", LETTERS]
    run = machine.start("run", "--purpose", purpose, "--", *command, env=environ)
    run.tell(f"it was {OWN} all along")
    for form in FORMS:
        run.tell(form.text)

    scratch = tmp_path_factory.mktemp("copies")
    expect_only_masked(lambda: in_spool(machine, scratch))
    spooled = in_spool(machine, scratch)
    assert f"migrate with DB_PASSWORD={MASK}" in spooled
    assert f"--password {MASK}" in spooled
    assert f"it was {MASK} all along" in spooled
    assert OWN not in spooled
    assert all(form.text in run.stdout for form in FORMS)


def test_no_form_in_a_jobs_output_reaches_the_monitor_a_judge_or_an_alert(machine, judge, webhook):
    judge.says("remind")
    machine.configure(f"{judge.unlimited_settings()}watch.first_check_s = 600\nescalation.unseen_after_s = 1")
    assert machine.call("notify", webhook.url()).returncode == 0
    # A judge and an alert get only a few lines of each job, so each form has a job of its own.
    for first in range(0, len(FORMS), WATCHES_IN_A_SESSION):
        forms = FORMS[first : first + WATCHES_IN_A_SESSION]
        print_in_watched_jobs(Agent(machine, sys.executable, f"session-{first}"), forms)

    expect_only_masked(lambda: stored(machine))
    watches = [watch["id"] for watch in machine.get("/v1/status")["watches"]]
    check_now(machine, watches)
    expect_only_masked(lambda: "\n".join(judge.evidence))
    expect_only_masked(lambda: "\n".join(webhook.letters))
    served = json.dumps([machine.get(f"/v1/watches/{watch}") for watch in watches], ensure_ascii=False)
    expect_only_masked(lambda: served)
    assert f"mysql -p{MASK} shop0" in "\n".join(judge.evidence)
    assert f"load part 0 with DB_PASSWORD={MASK}" in "\n".join(webhook.letters)


def test_no_form_in_a_session_reaches_the_monitor(machine):
    agent = Agent(machine, sys.executable, "s")
    for form in FORMS:
        agent.say("event", event={"type": "user_message", "text": form.text})
        call = {"type": "tool_result", "tool": "bash", "input": {"command": form.text}, "output": form.text}
        agent.say("event", event=call)
    agent.say("event", event={"type": "user_message", "text": "that was all"})

    def in_redis():
        with suppress(FileNotFoundError):
            return b"".join(path.read_bytes() for path in machine.home.rglob("*.aof")).decode(errors="replace")
        return ""

    eventually(lambda: "that was all" in in_redis())
    expect_only_masked(in_redis)
    expect_only_masked(lambda: stored(machine))
