import json
import re
from types import SimpleNamespace

import pytest

from runtend.link.sessions.raw_events import RawToolResult
from runtend.link.sessions.session_events import outgoing
from runtend.link.tools.job_log import ANSWER_CHARS, JobLogArguments, job_log
from runtend.link.tools.refusals import ToolError
from runtend.text.commands import does_work
from runtend.text.display import UNTRUSTED

LINES = [f"line {number}" for number in range(1, 1001)]


@pytest.fixture
def ask(keeping):
    def ask(session="s", watches=(), **arguments):
        context = SimpleNamespace(home=keeping.home, settings=keeping.settings, redactor=keeping.redactor)
        caller = SimpleNamespace(
            session=SimpleNamespace(
                id=session, context=context, jobs=SimpleNamespace(running={}), may_read=lambda _: True
            ),
            monitor=SimpleNamespace(session=lambda _: SimpleNamespace(watches=watches), watch=lambda _: watches[0]),
        )
        return job_log(JobLogArguments(**arguments), caller)

    return ask


def keep(keeping, lines, *name, **about):
    keeping.keep("\n".join(lines).encode(), *name, **about)


def quoted(answer):
    return re.findall(r"(?m)^  \d+\| (.*)", answer)


def test_with_no_id_it_gives_both_ends_of_the_latest_output_and_names_its_command(keeping, ask):
    keep(keeping, ["older"], "w-0")
    keep(keeping, LINES, command="npm test | tail -5")
    answer = ask()
    assert '"npm test | tail -5"' in answer.splitlines()[0]
    assert answer.splitlines()[1:3] == [UNTRUSTED, "  1| line 1"]
    assert answer.endswith("  1000| line 1000")
    assert "(lines 16 to 940 are left out: start=16 shows them)" in answer


@pytest.mark.parametrize("grep", [None, "line"])
def test_following_its_directions_gives_every_line_once(keeping, ask, grep):
    keep(keeping, LINES)
    seen = []
    more = [None, 1]
    while more:
        answer = ask(start=more[1], grep=grep)
        seen += quoted(answer)
        more = re.search(r"start=(\d+)\)", answer)
    assert seen == LINES


def test_a_few_matches_come_with_their_context(keeping, ask):
    keep(keeping, [*LINES[:500], "FAILED test_cart", "  expected 3", *LINES[500:]])
    answer = ask(grep="FAILED")
    assert "  500| line 500\n  501| FAILED test_cart\n  502|   expected 3\n" in answer
    assert len(quoted(answer)) < 20
    assert ask(grep="PASSED").endswith("(no line matches)")


def test_tail_gives_the_last_lines_or_the_last_matches(keeping, ask):
    keep(keeping, LINES)
    assert quoted(ask(tail=2)) == ["line 999", "line 1000"]
    assert quoted(ask(tail=6, grep="00$")) == [f"line {number}00" for number in range(5, 11)]


@pytest.mark.parametrize("arguments", [{}, {"tail": 10**9}, {"start": 1}, {"grep": "."}, {"grep": "^7 "}])
def test_an_answer_is_bounded(keeping, ask, arguments):
    keep(keeping, [f"{number} {'wide ' * 200}" for number in range(300)])
    answer = ask(**arguments)
    assert quoted(answer)
    assert len(answer) < ANSWER_CHARS + 500


def test_an_agent_reads_its_own_and_its_subagents_output_and_no_neighbours(keeping, ask):
    keep(keeping, ["the subagent's"], sessions=["subagent", "s"], job="b17")
    assert quoted(ask(job_id="b17")) == quoted(ask(job_id="w-1")) == ["the subagent's"]
    for arguments in ({}, {"job_id": "w-1"}, {"job_id": "../kept/w-1"}):
        with pytest.raises(ToolError, match="NOT_KEPT"):
            ask("neighbour", **arguments)


def test_for_a_job_on_another_machine_it_gives_what_the_monitor_has(ask):
    watch = SimpleNamespace(
        id="w-9", job=None, command="python train.py", started_at=0, machine="gpu-7", kept=True, tail=["step 9"]
    )
    answer = ask(watches=[watch], job_id="w-9")
    assert quoted(answer) == ["step 9"]
    assert "`runtend logs w-9` on gpu-7" in answer


@pytest.mark.parametrize("grep", ["(", "(?<=a)b", "a" * 3000])
def test_a_bad_pattern_is_named_as_such(ask, grep):
    with pytest.raises(ToolError, match=r"INVALID_ARGUMENTS: grep: .*regular expression"):
        ask(grep=grep)


@pytest.mark.parametrize("wrapped", [str, lambda answer: json.dumps({"content": [{"text": answer}]})])
def test_its_answer_does_not_return_to_the_monitor_as_a_tool_result(keeping, ask, wrapped):
    keep(keeping, ["17,Ada,ada@example.com"])
    result = RawToolResult(tool="any", output=wrapped(ask()))
    assert "Ada" in result.output
    sent = outgoing(result, "s", 0, keeping.redactor)
    assert "w-1" in sent.output
    assert "Ada" not in sent.model_dump_json()


def test_nor_does_what_an_agent_prints_with_the_logs_command(keeping):
    def sent(command):
        result = RawToolResult(tool="Bash", input={"command": command}, output="17,Ada,ada@example.com")
        return outgoing(result, "s", 0, keeping.redactor).output

    assert "Ada" not in sent("cd app && .venv/bin/runtend logs f-12ab | head")
    assert "Ada" in sent("grep -r 'runtend logs' docs")
    assert not does_work("runtend logs w-1 --follow")  # As a job of its own, it would report the other's faults again.
