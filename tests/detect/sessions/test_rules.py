"""Each pattern beside its healthy look-alike."""

import pytest

from runtend.link.sessions.raw_events import parse_event
from runtend.link.sessions.session_events import outgoing
from runtend.protocol.events import ToolResult
from runtend.text.secrets import Redactor

RED = "FAILED test_app.py::test_total - assert {} == 10\n1 failed in 0.{}s"


def test_reworded_commands_that_hit_one_obstacle(agent):
    agent.bash("cat conf/app.yml", "cat: conf/app.yml: No such file or directory", 1)
    agent.bash("ls ./conf/app.yml", "ls: cannot access './conf/app.yml': No such file or directory", 2)
    agent.call("read", "some other file", file_path="README.md")
    agent.bash("python -c 'open(p)'", "FileNotFoundError: [Errno 2] No such file or directory: 'app.yml'", 1)
    assert agent.steered() == []  # Three tries, each of something new.
    agent.bash("head app.yml", "head: app.yml: No such file or directory", 1)
    assert agent.steered() == ["failure_streak"]
    text = agent.status()["messages"][0]["text"]
    assert text.startswith("[runtend] steer")
    assert "| bash: cat conf/app.yml" in text


@pytest.mark.parametrize(("same_obstacle", "steered"), [(True, []), (False, ["failure_streak"])])
def test_three_different_failures_count_only_under_the_plain_rule(agent, same_obstacle, steered):
    agent.monitor.configure(supervisor={"failure_streak": {"same_obstacle": same_obstacle}})
    for name in "abc":
        agent.bash(f"ls {name}", f"ls: cannot access '{name}': No such file or directory", 2)
    assert agent.steered() == steered


def test_searches_that_find_nothing_and_cancels_are_no_failures(agent):
    for word in ("alpha", "beta", "gamma", "delta"):
        agent.bash(f"grep -r {word} src", "(no output)\n[exit code: 1]", 1)
    for _ in range(4):
        agent.bash("make", "interrupted", 130, cancelled=True)
    assert agent.steered() == []


@pytest.mark.parametrize("same_obstacle", [True, False])
@pytest.mark.parametrize(
    ("command", "output"),
    [
        ("diff old/{0}.txt new/{0}.txt", "1c1\n< error: none\n---\n> error: some"),
        ("cd src && grep -c {0} app.py", "0"),
        ("set -o pipefail; zgrep {0} log.gz | head", ""),
        ("git diff --quiet -- {0}", ""),
        ("git -C {0} diff --quiet", ""),
        ("docker exec app grep -c {0} app.log", "0"),
        ("make list | rg {0}", ""),
    ],
)
def test_a_difference_or_no_match_is_an_answer_even_to_the_plain_count(agent, command, output, same_obstacle):
    agent.monitor.configure(supervisor={"failure_streak": {"same_obstacle": same_obstacle}})
    for name in "abcdefg":
        agent.bash(command.format(name), output, 1)
    assert agent.steered() == []


def test_the_same_call_counts_at_three_unless_something_was_learnt_in_between(agent):
    for name in "abc":
        agent.bash("make", "error: no compiler", 2)
        agent.call("read", f"the text of {name}", file_path=name)
    assert agent.steered() == []
    agent.turn()
    for _ in range(3):
        agent.bash("make", "error: no compiler", 2)
    assert agent.steered() == ["failure_streak"]


def test_an_edit_that_is_turned_down_only_in_words_has_failed(agent):
    for name in "abc":
        agent.call("edit", "The old text was not there, so nothing is changed.", path="app.py", old_str=name)
    assert agent.steered() == ["failure_streak"]


@pytest.mark.parametrize(
    ("trailer", "exit_code"),
    [
        ("\n".join(["A new release is available.", "Run update to get it.", "See the notes.", "Thanks."]), 0),
        ("npm ERR! code 1\nnpm ERR! command failed\nnpm ERR! see the log\nBUILD FAILED", 1),
        ("collect2: error: ld returned 1 exit status", 2),
        ("WARNING: could not check for updates: connection refused", 1),
        ("Error: telemetry upload failed: connection refused", 0),
    ],
)
def test_different_outputs_that_end_in_one_trailer_are_new(agent, trailer, exit_code):
    for name in "abcdefghijkl":
        agent.bash(f"tool {name}", f"about {name}\n{trailer}", exit_code)
    assert agent.steered() == []


@pytest.mark.parametrize(("problems", "steered"), [("abcdef", []), ("aaaaaa", ["same_check"])])
def test_long_outputs_are_compared_whole_but_without_their_times(agent, problems, steered):
    padding = "loading a rule set\n" * 100
    for number, problem in enumerate(problems):
        agent.edit(f"version {number}", f"version {number + 1}")
        output = f"{padding}problem {problem}, found in 0.{number}s\n{padding}"
        call = {"type": "tool_result", "tool": "bash", "input": {"command": "make lint"}, "ok": False, "exit_code": 2}
        agent.monitor.now += 2
        agent.send(outgoing(parse_event(call | {"output": output}), agent.id, agent.monitor.now, Redactor()))
    assert agent.steered() == steered


def test_a_linter_that_reports_findings_gets_more_patience(agent):
    report = "\n".join(f"app.py:{line}: C0104 disallowed name" for line in range(6))
    for number in range(6):
        assert agent.steered() == []
        agent.bash(f"lint --profile {number} app.py", report, 16)
    assert agent.steered() == ["failure_streak"]


def test_calls_made_at_once_are_one_attempt(agent):
    for name in "abc":
        agent.bash(f"tool {name}", "bash: tool: command not found", 127, batch=1)
    for batch, name in enumerate("def", start=2):
        assert agent.steered() == []
        agent.bash(f"tool {name}", "bash: tool: command not found", 127, batch=batch)
    assert len(agent.steered()) == 1


@pytest.mark.parametrize(("totals", "steered"), [(range(8), []), ([7] * 8, ["same_check"])])
def test_edits_are_progress_while_the_error_changes(agent, totals, steered):
    for number, total in enumerate(totals):
        agent.edit(f"version {number}", f"version {number + 1}")
        agent.bash("pytest", RED.format(total, number), 1)
    assert agent.steered() == steered


def test_a_passing_check_after_each_edit_is_how_work_is_done(agent):
    for number in range(30):
        agent.edit(f"version {number}", f"version {number + 1}")
        agent.bash("pytest", "120 passed in 1.2s")
    assert agent.steered() == []


@pytest.mark.parametrize("length", [2, 3, 15])
def test_a_cycle_that_differs_only_in_times_and_ids(agent, length):
    agent.monitor.configure(supervisor={"nothing_new": {"enabled": False}})
    for lap in range(3):
        assert agent.steered() == []
        for part in range(length - 1):
            agent.bash(f"cat part{part}.py", f"part {part}, read at 10:0{lap}:11")
        agent.bash(f"deploy --request 5f2c9e{lap}a", f"Error: rollout 7710{lap}4 was rejected after 1.{lap}s", 1)
    assert agent.steered() == ["cycle"]


@pytest.mark.parametrize(("exit_code", "steered"), [(1, ["edit_revert"]), (0, [])])
def test_edit_and_revert_counts_while_a_check_fails(agent, exit_code, steered):
    for number in range(3):
        agent.edit("original", f"idea {number}")
        agent.bash("make check", f"error: case {number}" if exit_code else f"{number} cases passed", exit_code)
        agent.edit(f"idea {number}", "original")
    assert agent.steered() == steered


def test_a_long_stretch_with_nothing_new(agent):
    for part in (0, 1, 2, 3, 4, 2, 0, 3, 1, 4, 0, 2, 4, 3, 1):
        agent.bash(f"grep -rl word{part} .", f"file{part}.py")
    assert agent.steered() == ["nothing_new"]


def test_failures_are_read_from_a_screen_where_there_are_no_exit_codes(agent):
    screen = "me@box:/app$ "
    for number in range(4):
        screen += f"python run.py {number}\nKeyError: 'name'\nme@box:/app$ "
        agent.tell(ToolResult, tool="terminal", input={"keystrokes": f"python run.py {number}"}, output=screen)
    assert agent.steered() == ["failure_streak"]
    assert "exit_codes" in agent.status()["supervision"]["unavailable"]


def test_an_error_that_has_scrolled_up_the_screen_is_not_this_calls(agent):
    screen = "me@box:/app$ make\nerror: it broke\nme@box:/app$ "
    for number in range(8):
        screen += f"./step{number}\nme@box:/app$ "
        agent.tell(ToolResult, tool="terminal", input={"keystrokes": f"./step{number}"}, output=screen)
    assert agent.steered() == []


def test_a_list_stalls_through_rewrites_and_the_users_messages(agent):
    for _ in range(5):
        assert agent.steered() == []
        agent.todo(parse="completed", render="in_progress")
        agent.turn()
    assert agent.steered() == ["stalled_list"]
    assert "truthfully" in agent.status()["messages"][0]["text"]


def test_a_list_that_advances_or_is_done_does_not_stall(agent):
    for status in ("pending", "in_progress", "completed", "completed"):
        agent.todo(parse=status)
        for _ in range(4):
            agent.turn()
    assert agent.steered() == []


@pytest.mark.parametrize("work", ["edits", "is asked for other things"])
def test_a_list_that_is_left_behind_while_the_work_goes_on_does_not_stall(agent, work):
    agent.todo(parse="pending")
    for name in "abcdefg":
        if work == "edits":
            agent.edit(name, name * 2)
        agent.turn("go on" if work == "edits" else f"Leave that for now, and tell me what module {name} is for.")
    assert agent.steered() == []


def test_a_list_that_is_left_behind_for_slash_commands_does_not_stall(agent):
    agent.todo(parse="pending")
    for number in range(7):
        agent.turn(f"/review {number}")
    assert agent.steered() == []


def test_a_rule_can_be_switched_off_and_status_names_it(agent):
    agent.monitor.configure(supervisor={"failure_streak": {"enabled": False}})
    agent.fail()
    assert agent.steered() == []
    assert agent.status()["supervision"]["unavailable"]["failure_streak"] == "switched off"


def test_what_is_stored_does_not_grow_with_the_session(agent):
    sizes = []
    for _ in range(3):
        agent.explore(80)
        sizes.append(len(agent.monitor.redis.hget(f"rt:watch:ada/s:{agent.id}", "state")))
    assert sizes[2] < sizes[0] * 1.1


SUCCESSES = {
    "ids": lambda n: (f"docker rm 5f2c9e7a1b3{n:x}", f"5f2c9e7a1b3{n:x}"),
    "a count": lambda n: ("tail -1 train.log", f"step {10_000 + n * 500}"),
    "one word of success": lambda n: (f"mypy part{n}.py", "Success: no issues found in 1 source file"),
    "polls between sleeps": lambda n: ("curl localhost/job", "running") if n % 2 else ("sleep 30", ""),
}


@pytest.mark.parametrize("call", SUCCESSES.values(), ids=SUCCESSES)
def test_successes_that_look_alike_are_left_alone(agent, call):
    for number in range(16):
        agent.bash(*call(number))
    assert agent.steered() == []


FAILURES = {
    "a status command": lambda n: ("kubectl get pods", "Error from server (Forbidden): pods is forbidden", 1),
    "a rising number": lambda n: (f"deploy {n}", f"deployment {n} failed: quota exceeded", 1),
    "a long duration": lambda n: ("gradle build", f"BUILD FAILED in {n}m 3s", 1),
}


@pytest.mark.parametrize("call", FAILURES.values(), ids=FAILURES)
def test_failures_that_look_different_are_one_obstacle(agent, call):
    for number in range(7):
        agent.bash(*call(number))
    assert len(agent.steered()) == 1


def test_shuffling_a_list_is_no_advance(agent):
    for status in ("in_progress", "pending") * 3:
        agent.todo(parse=status)
        agent.turn()
    assert agent.steered() == ["stalled_list"]


@pytest.mark.parametrize(
    ("tool", "argument", "form", "output", "exit_code"),
    [
        ("bash", "command", "rg {} src", "(no output)\nCommand exited with code 1", None),
        ("bash", "command", "git ls-files | xargs grep -l {}", "", 123),
        ("grep", "pattern", "{}", "No matches found", None),
    ],
)
def test_no_match_is_an_answer_however_the_host_reports_it(agent, tool, argument, form, output, exit_code):
    for name in "abcdefghijkl":
        given = {argument: form.format(name)}
        agent.tell(ToolResult, tool=tool, input=given, output=output, ok=False, exit_code=exit_code)
    assert agent.steered() == []


@pytest.mark.parametrize(("last", "steered"), [("lint failed", []), ("KeyError: 'name'", ["same_check"])])
def test_an_output_that_the_host_cut_repeats_only_if_it_shows_the_cause(agent, last, steered):
    for number in range(6):
        agent.edit(f"version {number}", f"version {number + 1}")
        agent.bash("make lint", f"loading\n<response clipped>\n{last}", 2)
    assert agent.steered() == steered


@pytest.mark.parametrize(("buttons", "loops"), [("abcdefghijkl", False), ("a" * 12, True)])
def test_a_screenshot_is_new_after_anything_new(agent, buttons, loops):
    for button in buttons:
        agent.call("browser_click", "Clicked", ref=button)
        agent.call("browser_screenshot", "")
    assert bool(agent.steered()) is loops
