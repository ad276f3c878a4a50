import os
import subprocess

import psutil
import pytest

from runtend.hosts.codex.hooked_prompt import HookedPrompt
from runtend.link.sessions.raw_events import RawNeeds
from tests.hosts.codex.rollout import Rollout
from tests.support.machine import python

PUSH = {"tool": "Bash", "input": {"command": "git push", "description": "to publish"}}


@pytest.fixture
def rollout():
    rollout = Rollout()
    rollout.call("exec_command", cmd="git push", workdir="/shop")
    return rollout


def hooked(rollout, given):
    prompt = HookedPrompt(psutil.Process(), rollout.reader)
    prompt.asked(given)
    return prompt


def test_a_prompt_stands_until_its_call_is_refused(rollout):
    prompt = hooked(rollout, PUSH)
    assert prompt.standing().need == RawNeeds(needs="permission", asked="git push", places=["/shop"])
    rollout.result("exec_command")
    assert prompt.standing() is None


@pytest.mark.parametrize(("variables", "stands"), [({"CODEX_TOOL_CALL_ID": "call"}, False), ({}, True)])
def test_a_command_that_starts_ends_the_prompt_and_another_program_does_not(rollout, variables, stands):
    prompt = hooked(rollout, PUSH)
    options = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "env": {"PATH": os.defpath} | variables}
    with subprocess.Popen(python("import sys; print(flush=True); sys.stdin.read()"), **options) as child:
        child.stdout.readline()
        assert bool(prompt.standing()) == stands


def test_the_automatic_reviewers_request_is_no_prompt(rollout):
    rollout.write("turn_context", approval_policy="on-request", approvals_reviewer="auto_review")
    assert hooked(rollout, PUSH).standing() is None


def test_a_prompt_whose_answer_would_not_show_is_left_out(rollout):
    assert hooked(rollout, {"tool": "mcp__shop__refund", "input": {"order": 3}}).standing() is None
