import pytest

from tests.cli.review.transcripts import REFUSAL, START, Claude, Codex, Dsh

QUESTION = {"questions": [{"question": "Which database?"}]}


def test_a_question_and_a_plan_are_waits_for_an_answer(review):
    session = Claude().wait(5).use("AskUserQuestion", 150, **QUESTION).use("ExitPlanMode", 9000, plan="# Split it\n1.")
    plan, question = review(session).stretches
    assert (plan.kind, plan.cause, plan.seconds) == ("blocked", "answer", 1800)
    assert plan.evidence == ["Approve the plan: Split it"]
    assert (question.seconds, question.event, question.at, question.inferred) == (150, 1, START + 5, False)


def test_a_question_with_no_result_lasts_until_the_person_is_back(found):
    session = Claude()
    session.call("AskUserQuestion", **QUESTION)
    assert found(session.wait(400).user().wait(5).say()) == [("answer", 400)]


def test_each_dead_turn_lasts_until_the_person_is_back_and_the_last_one_appears_too(review):
    session = Claude().die("Please run /login").wait(300).user().wait(1).die("Please run /login")
    first, last = review(session).stretches
    assert (first.cause, first.seconds, first.evidence) == ("failed", 300, ["Please run /login"])
    assert (last.seconds, last.event, last.summary) == (0, 3, "its turn died, and the session never went on")


def test_dead_turns_of_the_other_hosts(found):
    codex = Codex().add("event_msg", type="task_complete", error={"message": "usage limit"}).wait(7200).user()
    dsh = Dsh().die("bad key").wait(90).user().die("bad key").wait(40).user()
    assert found(codex, dsh) == [("failed", 1800), ("failed", 90), ("failed", 40)]


class TestClaudeCodesPrompts:
    def test_a_call_that_is_instant_by_nature_was_waiting(self, review):
        session = Claude().edit(200).bash("git status && mkdir -p out", 100).edit(4)
        edit, command = review(session).stretches
        assert (edit.cause, edit.seconds, edit.inferred, edit.asked_for) == ("permission", 200, True, ["file edits"])
        assert (command.seconds, command.asked_for) == (100, ["mkdir"])

    @pytest.mark.parametrize(
        "command", ["cargo build", "git commit -m a", "grep -rn a /", "rm -rf node_modules", "tail -f log", "sudo ls"]
    )
    def test_a_slow_command_is_no_prompt(self, found, command):
        assert found(Claude().bash(command, 500)) == []

    def test_the_start_of_a_command_ends_its_prompt(self, review):
        session = Claude()
        call = session.call("Bash", command="npm test")
        session.wait(240).add("call-started", toolUseId=call).wait(100).result(call)
        time = review(session).time
        assert (time.blocked, time.tools) == (240, 100)

    def test_a_version_that_writes_progress_shows_which_commands_were_quick(self, found):
        session = Claude().bash("gh pr create", 63)
        call = session.call("Bash", command="npm test")
        session.wait(33).progress(call, "bash_progress", elapsedTimeSeconds=3).wait(200).result(call)
        assert found(session) == [("permission", 60), ("permission", 30)]

    def test_progress_that_is_written_after_the_result_counts_too(self, found):
        session = Claude()
        call = session.call("Bash", command="npm test")
        session.wait(3).progress(call, "bash_progress", elapsedTimeSeconds=3)
        progress = session.rows.pop()
        session.wait(200).result(call).say().rows.append(progress)
        assert found(session) == []

    def test_a_delay_that_a_formatter_could_cause_is_no_prompt(self, found):
        assert found(Claude().edit(25).use("Read", 25, file_path="a.py")) == []

    def test_a_result_may_record_its_own_time(self, found):
        session = Claude().use("WebFetch", 90, row={"toolUseResult": {"durationMs": 20_000}}, url="http://a")
        assert found(session.bash("make", 400, timeout=100_000)) == [("permission", 300), ("permission", 70)]

    def test_a_refusal_was_a_prompt_but_an_interruption_need_not_be(self, found):
        escaped = {"toolUseResult": "User rejected tool use"}
        session = Claude().bash("git push", 50, REFUSAL, failed=True)
        session.bash("npm test", 80, REFUSAL, failed=True, row=escaped)
        session.bash("npm publish", 40, REFUSAL, failed=True, row=escaped | {"toolDenialBeforeRun": True})
        assert found(session) == [("permission", 50), ("permission", 40)]

    def test_a_mode_or_a_rule_that_does_not_ask_has_no_prompts(self, found):
        by_rule = {"permissionDecision": {"decision": "accept", "source": "user_permanent", "reasonType": "rule"}}
        sessions = [
            Claude("bypassPermissions").edit(60),
            Claude("acceptEdits").edit(60),
            Claude("auto").edit(60),
            Claude().edit(60, row=by_rule),
        ]
        assert found(*sessions) == []

    def test_a_slow_hook_after_an_edit_is_no_prompt(self, found):
        session = Claude()
        call = session.call("Edit", file_path="a.py")
        assert found(session.progress(call, "hook_progress", hookEvent="PostToolUse").wait(45).result(call)) == []

    def test_a_call_that_queued_behind_a_slow_one_did_not_ask(self, found):
        session = Claude()
        build = session.call("Bash", command="cargo build")
        edit = session.call("Edit", file_path="a.rs")
        assert found(session.wait(300).result(build).result(edit)) == []


class TestCodexsPrompts:
    def test_what_a_command_did_not_run_for_was_a_prompt(self, found):
        assert found(Codex().run("git push", 125, ran_s=5).run("npm test", 30, ran_s=30)) == [("permission", 120)]

    @pytest.mark.parametrize("settings", [{"policy": "never"}, {"reviewer": "auto_review"}])
    def test_unless_the_person_is_never_asked(self, found, settings):
        assert found(Codex(**settings).run("git push", 125, ran_s=5)) == []

    def test_results_are_written_in_turn(self, found):
        session = Codex()
        slow = session.call("exec_command", cmd="npm test")
        quick = session.call("exec_command", cmd="ls")
        assert found(session.wait(30).ended(slow, 30).ended(quick, 0)) == []


def test_dsh_records_its_prompts_and_those_that_a_policy_decides_do_not_count(review):
    session = Dsh()
    for seconds in (0, 300):
        call = session.call("bash", command="git push")
        session.add("approval/asked", id="a", toolName="bash", callId=call).wait(seconds)
        session.add("approval/decided", id="a").wait(20).result(call)
    reviewed = review(session)
    (prompt,) = reviewed.stretches
    assert (prompt.seconds, prompt.inferred, prompt.asked_for) == (300, False, ["git push"])
    assert reviewed.time.tools == 40


@pytest.mark.parametrize("mode", ["plan", "default"])
def test_a_question_of_codexs_counts_once(review, mode):
    session = Codex().add("event_msg", type="task_started", collaboration_mode_kind=mode)
    call = session.call("request_user_input", **QUESTION)
    (question,) = review(session.wait(200).result(call, "{}")).stretches
    assert (question.cause, question.seconds, question.evidence) == ("answer", 200, ["Which database?"])
