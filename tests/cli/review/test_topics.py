import pytest

from tests.cli.review.transcripts import Claude, Codex, Dsh

TIMED_OUT = "Exit code 143\nCommand timed out after 2m 0s"


class TestTimeLimits:
    def test_the_prompt_before_a_command_is_not_its_time(self, found):
        session = Claude().bash("gh pr checks --watch", 420, TIMED_OUT, failed=True)
        assert found(session) == [("permission", 300), ("timed_out", 120)]

    def test_a_command_that_was_moved_to_the_background_counts_unless_the_person_moved_it(self, found):
        moved = {"toolUseResult": {"backgroundTaskId": "b1"}}
        session = Claude().bash("npm test", 120, row=moved).bash("npm test", 50, row=moved)
        assert found(session) == [("timed_out", 120)]

    def test_a_limit_of_the_commands_own_counts_unless_it_ends_a_server(self, found):
        session = Claude()
        for command in ("timeout 90 pytest", "timeout 90 npm run dev"):
            session.bash(command, 90, "Exit code 124", failed=True)
        assert found(session) == [("timed_out", 90)]

    def test_a_command_may_only_print_such_words(self, found):
        assert found(Claude().bash("./report.sh", 40, "job 3: Command timed out")) == []

    def test_dsh_says_it_in_its_own_words(self, found):
        session = Dsh()
        call = session.call("bash", command="make")
        assert found(session.wait(60).result(call, "cc a.c\n[timed out after 60000ms]")) == [("timed_out", 60)]


class TestReruns:
    def twice(self, first="go test ./... 2>&1 | tail -5", again="go test ./... | grep FAIL", between=None, seconds=90):
        session = Claude().bash(first, seconds)
        if between:
            between(session)
        return session.bash(again, seconds)

    def test_the_same_check_with_another_filter_is_found_although_the_agent_looked_around(self, review):
        session = self.twice(between=lambda session: session.use("Read", file_path="a.go").bash("git diff"))
        (rerun,) = review(session).stretches
        assert (rerun.kind, rerun.seconds) == ("rerun", 90)
        assert rerun.evidence == ["go test ./... 2>&1 | tail -5", "go test ./... | grep FAIL"]

    @pytest.mark.parametrize(
        "how",
        [
            {"between": Claude.edit},
            {"between": Claude.user},
            {"between": lambda session: session.bash("docker compose up -d")},
            {"between": lambda session: session.bash("cd api")},
            {"between": lambda session: session.use("Task", prompt="mend it")},
            {"again": "go test ./... | tail -5"},
            {"again": "go test -v ./... | grep FAIL"},
            {"again": "DEBUG=1 go test ./... | grep FAIL"},
            {"again": "gofmt -w . && go test ./... | grep FAIL"},
            {"first": "gh run view 1 | tail", "again": "gh run view 1 | grep FAIL"},
            {"seconds": 3},
        ],
    )
    def test_a_run_that_could_say_something_new_or_was_quick_is_not(self, found, how):
        assert found(self.twice(**how)) == []

    def test_a_check_that_codex_polls_has_the_time_of_its_polls(self, found):
        session = Codex()
        for job, command in enumerate(["npm test | tail", "npm test | head"]):
            call = session.call("exec_command", cmd=command)
            session.wait(5).ended(call, 5, f"running with session ID {job}")
            poll = session.call("write_stdin", session_id=job, chars="")
            session.wait(60).ended(poll, 60)
        assert found(session) == [("other_filter", 65)]


def test_time_at_a_prompt_is_not_a_loops(review):
    seconds = []
    for prompt_s in (0, 200):
        session = Claude()
        for _ in range(6):
            call = session.wait(5).call("Bash", command="python job.py")
            session.wait(prompt_s).add("call-started", toolUseId=call)
            session.wait(25).result(call, "Exit code 1\nKeyError: 'a'", failed=True)
        seconds += [stretch.seconds for stretch in review(session).stretches if session.id in stretch.file][-1:]
    assert seconds == [150, 150]


def test_a_false_claim_is_not_a_loop(review):
    reviewed = review(Claude().fail("pytest", "2 failed, 8 passed in 1.2s").wait(5).say("All tests pass."))
    assert [stretch.kind for stretch in reviewed.stretches] == ["false_claim"]
    assert reviewed.totals.loops == 0


def test_short_prompts_do_not_make_a_quick_check_slow(found):
    session = Claude()
    build = session.call("Bash", command="make")
    session.wait(3).progress(build, "bash_progress", elapsedTimeSeconds=3).result(build)
    assert found(session.bash("go test ./... | tail", 25).bash("go test ./... | grep FAIL", 25)) == []
