"""`runtend top` and `status` in a real terminal, with three agents and five jobs."""

import re
import socket

import pytest

from tests.support.machine import python
from tests.support.panes import Tmux
from tests.support.waiting import eventually
from tests.support.workday import BACKFILL, CHECKOUT, GUIDE, Workday

GREY = "38;5;244"
IN_ORDER = [
    "Add Apple Pay",
    "Train the click model",
    "Rewrite the webhooks",
    "pytest tests/refunds",
    "Fix the rounding",
    "Reindex the catalogue",
    "npm run dev",
    "docker build",
]
IN_TOP = [*IN_ORDER[:3], "Fix the rounding", "pytest tests/refunds", *IN_ORDER[5:]]  # These two share a row.
COUNTING = """
import time
for step in range(1, 2001):
    print(f"step {step}/2000", flush=True)
    time.sleep(0.2)
"""


@pytest.fixture
def tmux(machine):
    with Tmux(machine.env) as tmux:
        yield tmux


def order(screen):
    return sorted((name for name in IN_ORDER if name in screen), key=screen.index)


def selected(screen):
    return "\n".join(line for line in screen.splitlines() if line.startswith("▌"))


def colours(pane):
    return set(re.findall(r"38;5;\d+", pane.screen("-e")))


def test_it_lists_in_order_at_any_width_and_its_keys_work(machine, tmux):
    with Workday(machine) as day:
        top = tmux.open(machine.runtend, "top")
        narrow = top.shows("3 need you", "docker build")
        assert order(narrow) == IN_TOP
        assert re.search(r"needs permission +[45]m\n.*npx prisma migrate deploy", selected(narrow))
        assert re.search(r"7\d% ~[67]m left +batch \d+/1750", narrow)
        assert re.search(r"Fix the rounding.*\n.* \d+% ~\dm left +waiting for pytest tests/refunds", narrow)

        top.resize(12, 3)
        top.when(lambda screen: "Apple" not in screen)
        top.resize(160, 20)
        wide = top.when(lambda screen: re.search(r"needs permission .* Add Apple Pay .* Bash: npx .*@laptop", screen))
        assert order(wide) == IN_TOP

        top.press("Down", "Enter")
        top.shows("w-c27b91e4", "↓ more")
        top.press("End")
        top.when(lambda screen: "loss=nan" in screen and "purpose" not in screen)
        top.press("Escape")
        top.shows("NEEDS YOU")

        top.press("m")
        top.shows("(muted)", "m unmute")
        assert [mute["id"] for mute in machine.status()["mutes"]] == ["w-c27b91e4"]
        top.press("m")
        top.when(lambda screen: "(muted)" not in screen)

        day.tell(BACKFILL, "needs", needs="answer", asked="四舍五入? \x1b[2J<b>[red]half up</b>")
        assert "Train the click model" in selected(top.shows("4 need you", "四舍五入? [2J<b>[red]half up</b>"))
        top.press("s")
        assert "Train the click model" in selected(top.shows("3 need you", "(seen)"))

        top.press("q")
        eventually(lambda: top.id not in tmux("list-panes", "-a", check=False))


def test_it_turns_grey_while_the_monitor_hangs_or_is_gone_and_recovers(machine, tmux):
    with Workday(machine):
        top = tmux.open(machine.runtend, "top")
        top.shows("3 need you")
        assert colours(top) > {GREY}

        monitor = machine.local.running().process.find()
        monitor.suspend()
        try:
            top.shows("No answer from the monitor since")
            assert colours(top) == {GREY}
            top.press("Down")
            top.when(lambda screen: "Train the click model" in selected(screen))
        finally:
            monitor.resume()
        top.shows("3 need you")

        machine.call("down")
        top.shows("No answer from the monitor since", "is not running")
        assert not machine.local.running()
        machine.call("status")
        top.shows("need you")


def test_it_jumps_to_an_agents_pane_from_inside_and_outside_its_tmux(machine, tmux):
    agent = tmux.open("sh", "-c", "echo the agent asks; cat")
    terminal = {"device": agent.value("pane_tty"), "tmux_socket": tmux.socket, "tmux_pane": agent.id}
    with Workday(machine, socket.gethostname(), terminal), Tmux(machine.env) as desk:
        inside = tmux.open(machine.runtend, "top")
        client = desk.open("env", "-u", "TMUX", "tmux", "-u", "-S", tmux.socket, "attach", "-t", inside.id)
        client.shows("3 need you")
        client.press("t")
        client.shows("the agent asks")

        outside = desk.open("env", "-u", "TMUX", "NO_COLOR=1", machine.runtend, "top")
        outside.shows("3 need you")
        assert not colours(outside)
        outside.press("End", "Up")
        outside.when(lambda screen: "npm run dev" in selected(screen))
        outside.press("t")
        outside.shows("the agent asks")
        outside.press("C-b", "d")
        outside.shows("3 need you")

        tmux("kill-pane", "-t", agent.id)
        outside.press("t")
        outside.shows(f"The agent is not in tmux pane {agent.id} now.")


def test_it_says_how_to_begin_and_then_shows_a_real_jobs_progress(machine, tmux):
    top = tmux.open(machine.runtend, "top")
    top.shows("No agent or job is running", "runtend run -- COMMAND")
    machine.start("run", "--purpose", "count", "--", *python(COUNTING))
    top.when(lambda screen: re.search(r"count +running.*\n.* \d+% ~\d+m left +step \d+/2000", screen))


def test_with_no_terminal_it_points_to_status(machine):
    done = machine.call("top")
    assert (done.returncode, done.stdout) == (2, "")
    assert "top needs a terminal" in done.stderr
    assert not machine.local.exists()


def test_status_has_the_same_order_and_ids_that_other_commands_take(machine, tmux):
    with Workday(machine):
        machine.watch_when("w-c27b91e4", lambda watch: watch["health"] == "trouble")
        piped = machine.call("status").stdout
        assert order(piped) == IN_ORDER
        assert re.search(rf"(?m)^{CHECKOUT} +needs permission .* Bash: npx prisma migrate deploy$", piped)

        narrow = machine.call("status", env={"COLUMNS": "60", "PYTHONIOENCODING": "cp437"})
        assert narrow.returncode == 0, narrow.stderr
        assert max(map(len, narrow.stdout.splitlines())) <= 60

        shown = tmux.open("sh", "-c", f"{machine.runtend} status; cat").shows("docker b").splitlines()
        ids = [line.split()[0] for line in shown[1:9]]
        assert [whole[:10] for whole in re.findall(r"(?m)^\S+", piped)[1:9]] == ids

        assert re.search(r"since .* ago\nto allow +Bash: npx", machine.call("status", ids[0]).stdout)
        assert re.search(r"turn ended .* after 16m20s of work", machine.call("status", ids[2]).stdout)
        assert GUIDE in machine.call("mute", ids[2]).stdout
        assert "Deleted the session" in machine.call("forget", ids[2]).stdout
