import pytest

from tests.cli.review.transcripts import Claude

NO_PYTHON = "bash: python: command not found"


def sessions(then, count=3, command="python load.py", error=NO_PYTHON):
    return [then(Claude().fail(command, error).wait(9)) for _ in range(count)]


def test_an_error_that_comes_back_is_given_with_the_change_that_fixed_it(review):
    (error,) = review(*sessions(lambda session: session.bash("python3 load.py"))).errors
    assert (error.sessions, error.fixed_in, error.seconds) == (3, 3, 30)
    assert error.line == f'- Use `python3` in place of `python`, to avoid "{NO_PYTHON}".'
    assert (error.projects, error.instructions_files) == (["shop"], ["CLAUDE.md"])


@pytest.mark.parametrize(
    ("then", "fix"),
    [
        (lambda session: session.bash("uv run pytest"), "Put `uv run` before `pytest`"),
        (lambda session: session.bash("uv sync").bash("pytest"), "Run `uv sync` before `pytest`"),
    ],
)
def test_other_fixes(review, then, fix):
    (error,) = review(*sessions(then, command="pytest", error="ModuleNotFoundError: No module named 'yaml'")).errors
    assert error.fix == fix


def test_a_file_of_nearly_the_same_name(review):
    def session():
        missing = Claude().use("Read", output="File does not exist.", failed=True, file_path="/work/shop/ci.yml")
        return missing.wait(3).use("Read", file_path="/work/shop/ci.yaml")

    (error,) = review(session(), session(), session()).errors
    assert error.fix == "Read `ci.yaml` in place of `ci.yml`"


@pytest.mark.parametrize(
    "then",
    [
        lambda session: session.bash("ls"),
        lambda session: session.bash("python load.py"),
        lambda session: session.edit().bash("python3 load.py"),
        lambda session: session.user().bash("python3 load.py"),
        lambda session: session.fail("python3 load.py", "1 failed"),
        lambda session: session.bash("python load.py || true"),
        lambda session: session.bash("sudo python load.py"),
        lambda session: session.bash("NODE_TLS_REJECT_UNAUTHORIZED=0 python load.py"),
        lambda session: session.bash("SKIP=mypy python load.py"),
        lambda session: session.bash("python load.py --no-check-certificate"),
        lambda session: session.bash("rm -r .cache").bash("python load.py"),
        lambda session: session.bash("GITHUB_TOKEN=ghp_Zq8mW2kT9xLr4VbN7cYd1HsF6uJe3PaG5oXi python load.py"),
    ],
)
def test_no_fix_is_claimed_without_evidence_nor_one_that_is_risky_or_secret(review, then):
    (error,) = review(*sessions(then)).errors
    assert (error.error, error.line) == (NO_PYTHON, None)


def test_a_fix_that_worked_once_is_not_believed(review):
    fixed = sessions(lambda session: session.bash("python3 load.py"), count=1)
    (error,) = review(*fixed, *sessions(Claude.say, count=2)).errors
    assert error.line is None


def test_many_times_in_two_sessions_is_not_session_after_session(review):
    assert review(*sessions(lambda session: session.fail("python a.py", NO_PYTHON), count=2)).errors == []


@pytest.mark.parametrize(
    ("command", "error"),
    [
        ("pytest", "E   assert 1 == 2\n1 failed in 0.1s"),
        ("mise run lint", "[lint] ERROR task failed"),
        ("git push", "error: failed to push some refs to 'origin'"),
    ],
)
def test_a_failing_test_or_a_runners_last_word_is_no_such_error(review, command, error):
    assert review(*sessions(Claude.say, command=command, error=error)).errors == []


def test_another_missing_file_is_another_error(review):
    missing = [
        Claude().fail(f"make {name}", f"rg: {name}: No such file or directory") for name in ("api", "web", "docs")
    ]
    assert review(*missing).errors == []


def test_an_error_that_a_successful_command_prints_counts_only_behind_a_pipe(review):
    def printed(command):
        return [Claude().bash(command, 5, "error: src refspec main does not match any") for _ in range(3)]

    assert review(*printed("./report.sh")).errors == []
    assert [error.sessions for error in review(*printed("git push 2>&1 | tail")).errors] == [3]


@pytest.mark.parametrize(
    "output",
    [
        "/Users/ada/.zshenv:.:1: no such file or directory: /Users/ada/.cargo/env\nbuilt",
        "built\ncd:1: command not found: __zoxide_z",
        "/home/ada/.claude/shell-snapshots/snapshot-zsh-17-{session}.sh:setopt:5463: no such option: off\nbuilt",
    ],
)
def test_the_shells_own_complaint_counts_although_the_command_worked(review, output):
    noisy = [Claude().bash("make", 20, output.format(session=session)) for session in ("ab", "cd", "ef")]
    (error,) = review(*noisy).errors
    assert (error.sessions, error.seconds, error.line) == (3, 0, None)
    assert "built" not in error.error


def test_a_complaint_in_the_middle_of_an_output_is_the_commands_own(review):
    log = "step 1\nbash: jq: command not found\nstep 2"
    assert review(*[Claude().bash("cat ci.log", output=log) for _ in range(3)]).errors == []
