"""Why a run failed, and whether it did, from its output alone. `runs/record.sh` recorded the real programs."""

import subprocess
import sys
from pathlib import Path

import pytest
from pydantic import TypeAdapter

from runtend.text.output.cause import CauseFinder, cause_of, read_all

RUNS = Path(__file__).with_name("runs")
JEST_ERROR = "expect(received).toBe(expected)"
PYTEST_NAMES = ["test_cart.py::test_total", "test_cart.py::test_lookup[a b]"]

# For each recording: words of its first real error, its failed tests, and words of its verdict.
FAILED = {
    "bun": (JEST_ERROR, ["adds up"], "1 fail"),
    "cargo-build": ("mismatched types", [], "could not compile"),
    "cargo-test": ("assertion `left == right` failed", ["total"], "test result: FAILED"),
    "cargo-test-nocapture": ("assertion `left == right` failed", [], "test result: FAILED"),
    "deno": ("4 is not 3", ["adds up"], "1 failed"),
    "esbuild": ("Could not resolve", [], ""),
    "eslint": ("'total' is not defined", [], "2 problems"),
    "go-build": ("undefined: total", [], ""),
    "go-panic": ("assignment to entry in nil map", ["TestNil"], "shop/pay"),
    "go-test": ("got 4, want 3", ["TestTotal/two_items"], "shop/cart"),
    "go-test-verbose": ("got 4, want 3", ["TestTotal/two_items"], "shop/cart"),
    "gradle-build": ("incompatible types", [], "BUILD FAILED"),
    "gradle-dependency": ("Could not resolve all files", [], "BUILD FAILED"),
    "gradle-test": ("AssertionError at CartTest.java:3", ["CartTest > total"], "BUILD FAILED"),
    "jest": (JEST_ERROR, ["cart › adds up", "cart › looks up"], "2 failed, 1 passed"),
    "jest-import": ("Cannot find module './stripe'", ["Test suite failed to run"], "Test Suites: 1 failed"),
    "make": ("‘total’ undeclared", [], "Error 1"),
    "make-link": ("undefined reference", [], "Error 1"),
    "maven-build": ("incompatible types", [], "BUILD FAILURE"),
    "maven-test": ("expected:<2> but was:<1>", ["total(CartTest)"], "BUILD FAILURE"),
    "minitest": ("Expected: 3", ["CartTest#test_total"], "1 failures"),
    "mocha": ("to be strictly equal", ["cart adds up", "cart looks up"], "2 failing"),
    "mypy": ("Incompatible return value", [], "Found 1 error"),
    "node-spec": ("to be strictly equal", ["adds up", "looks up", "cart"], "fail 2"),
    "node-tap": ("to be strictly equal", ["adds up", "looks up", "cart"], "fail 2"),
    "npm-workspaces": (JEST_ERROR, ["adds up"], "1 failed, 1 passed"),
    "playwright": (JEST_ERROR, ["cart.spec.js:2:1 › adds up"], "1 failed"),
    "pnpm": (JEST_ERROR, ["adds up"], "1 failed, 1 passed"),
    "pytest": ("assert 4 == 3", PYTEST_NAMES, "2 failed, 1 passed"),
    "pytest-import": ("No module named 'stripe_client'", ["test_import.py"], "1 error"),
    "pytest-native": ("assert 4 == 3", PYTEST_NAMES, "2 failed, 1 passed"),
    "pytest-no-traceback": ("assert 4 == 3", PYTEST_NAMES, "2 failed, 1 passed"),
    "pytest-quiet-live-log": ("assert 4 == 3", PYTEST_NAMES, "2 failed, 1 passed"),
    "pytest-two-suites": ("assert 4 == 3", PYTEST_NAMES, "2 failed, 1 passed"),
    "rspec": ("expect(1 + 3).to eq(3)", ["cart adds up"], "1 failure"),
    "ruff": ("I001", [], "Found 2 errors"),
    "tsc": ("TS2322", [], ""),
    "tsc-pretty": ("TS2322", [], "Found 2 errors"),
    "turbo": (JEST_ERROR, ["adds up"], "1 failed, 1 passed"),
    "unittest": ("4 != 3", ["test_total (unit.CartTest.test_total)"], "failures=1"),
    "vite": ("Could not resolve './missing.js'", [], "Build failed"),
    "vitest": ("expected 4 to be 3", ["cart.test.js > cart > adds up", "cart.test.js > cart > looks up"], "2 failed"),
    "vitest-import": ("Cannot find module './stripe'", ["import.test.js [ import.test.js ]"], "1 failed"),
    "vitest-unhandled": ("card declined", [], "1 error"),
    "webpack": ("Can't resolve './missing.js'", [], "compiled with 1 error"),
}
# These print no verdict.
CRASHED = {
    "cmake": "CMake Error at CMakeLists.txt:3",
    "java": "IllegalStateException: bad settings",
    "node": "TypeError: Cannot read properties of undefined",
    "npm-script": 'Missing script: "biuld"',
    "pip": "stripe-client",
    "pip-build": "No module named 'torch_kernels'",
    "ruby": "undefined method `price'",
    "python": "RuntimeError: the settings are unreadable",
}
# These programs are not recorded, but their public logs have these forms. Each error stands between its neighbours.
IN_THEIR_FORMS = {
    "dotnet": (
        "  Failed Shop.CartTests.Total [12 ms]\n  Error Message:",
        "   Assert.Equal() Failure",
        "Failed!  - Failed: 1",
    ),
    "phpunit": ("There was 1 failure:\n1) CartTest::testTotal", "Failed asserting that 4 is 3.", "FAILURES!"),
    "next": (
        "Failed to compile.\n./app/cart.ts",
        "Module not found: Can't resolve 'pay'",
        "> Build failed because of webpack errors",
    ),
    "turbopack": (
        "> Build error occurred\nError: Turbopack build failed with 1 errors:\n./a.ico",
        "Processing image failed",
        "",
    ),
    "docker": (
        "#9 2.1 ./cart.ts:6:1",
        "#9 2.1 Type error: Cannot find name 'pay'.",
        '#9 ERROR: process "npm run build" did not complete successfully: exit code: 1',
    ),
    "spring": (
        "*****\nAPPLICATION FAILED TO START\n*****\nDescription:",
        "The bean 'cart' could not be registered.",
        "Action:",
    ),
    "kotlin": ("> Task :compileKotlin FAILED", "e: file:///app/Cart.kt:5:19 Unresolved reference 'pay'", ""),
    "pyright": (
        "/app/cart.py",
        '  /app/cart.py:3:16 - error: "pay" is not defined',
        "1 error, 0 warnings, 0 informations",
    ),
    "meson": ("Build type: native build", 'meson.build:1:0: ERROR: Unknown options: "pay"', ""),
    "bazel": ("", "ERROR: /app/BUILD:10:10: missing input file", "FAILED: Build did NOT complete successfully"),
    "mpi": ("", "ERROR: the grid is too small", "MPI_ABORT was invoked on rank 0 in communicator MPI_COMM_WORLD"),
}

CRASH = 'Traceback (most recent call last):\n  File "job.py", line 9, in <module>\n    go()\nKeyError: 7\n'
CAUGHT = 'Traceback (most recent call last):\n  File "job.py", line 4, in fetch\n    get()\nTimeoutError: slow\n'


def recorded(name):
    """Return the output, and the exit status."""
    output, _, status = (RUNS / f"{name}.txt").read_text(encoding="utf-8").rpartition("[")
    return output, int(status.strip("]\n"))


def work(lines):
    return "".join(f"copied shard {number}\n" for number in range(lines))


@pytest.mark.parametrize("name", FAILED)
def test_a_failed_run_gives_its_first_error_its_tests_and_its_verdict(name):
    output, status = recorded(name)
    error, tests, verdict = FAILED[name]
    finder = read_all(output + work(40))
    cause = finder.cause()
    assert status != 0
    assert finder.passed is False
    assert error in cause.lines()[0]
    assert sorted(cause.tests) == sorted(tests)
    assert verdict in cause.verdict


@pytest.mark.parametrize("name", CRASHED)
def test_a_crash_has_a_cause_and_no_verdict_on_tests(name):
    finder = read_all(recorded(name)[0] + work(40))
    assert CRASHED[name] in finder.cause().headline
    assert finder.passed is None


@pytest.mark.parametrize("name", sorted(path.stem for path in RUNS.glob("*-ok.txt")))
def test_a_run_that_passes_has_not_failed_whatever_it_logs_expects_or_tries_again(name):
    output, status = recorded(name)
    assert status == 0
    assert read_all(output).passed is not False


def test_a_suite_that_says_that_it_is_run_again_and_passes_has_passed():
    assert read_all(recorded("pytest-again-ok")[0]).passed is True


def test_a_pass_of_as_many_tests_may_be_a_second_try_or_another_suite():
    finder = read_all(recorded("pytest")[0] + "...  [100%]\n3 passed in 0.01s")
    assert finder.passed is None
    assert "assert 4 == 3" in finder.cause().headline
    assert read_all("1 failed, 7 passed in 0.4s\n5 passed in 0.3s").passed is False


@pytest.mark.parametrize("outer", ["-s", "-qs"])
@pytest.mark.parametrize("inner", ["-v", "-q"])
def test_a_suite_that_expects_an_inner_one_to_fail_has_not_failed(tmp_path, outer, inner):
    (tmp_path / "inner.py").write_text("def test_bad(): assert False")
    (tmp_path / "outer.py").write_text(
        "import subprocess, sys\n"
        f"def test_it(): assert subprocess.call([sys.executable, '-m', 'pytest', '{inner}', 'inner.py']) == 1"
    )
    command = [sys.executable, "-m", "pytest", outer, "outer.py"]
    plain = {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
    output = subprocess.check_output(command, cwd=tmp_path, env=plain, text=True)
    assert "1 failed" in output
    assert read_all(output).passed is not False


def test_a_crash_after_failed_tests_is_told_too():
    lines = cause_of(recorded("pytest")[0] + CRASH + work(30)).lines()
    assert "assert 4 == 3" in lines[0]
    assert "Later error: KeyError: 7" in lines


def test_a_slower_suite_that_captures_its_output_does_not_excuse_the_one_before():
    assert read_all("1 failed in 0.1s\n.....  [100%]\n5 passed in 9.0s").passed is False


@pytest.mark.parametrize("name", IN_THEIR_FORMS)
def test_the_error_comes_first_whatever_announces_it_or_passes_it_on(name):
    before, error, after = IN_THEIR_FORMS[name]
    assert cause_of(f"{work(30)}{before}\n{error}\n{after}\n{work(30)}").headline == error.strip()


def test_a_message_that_goes_on_is_quoted_and_a_compilers_clean_up_is_not():
    error = "pydantic_core._pydantic_core.ValidationError: 1 validation error for Settings\napi_key\n  Field required"
    assert "  api_key" in cause_of(CRASH.replace("KeyError: 7", error)).lines()
    assert "copied shard 2" not in "\n".join(cause_of(f"a.c:1:1: error: no\n{work(9)}").lines())


@pytest.mark.parametrize("early", [CAUGHT, "ERROR the cache is cold\n", "probe.c:3:1: error: unknown type\n"])
@pytest.mark.parametrize("last", ["the lock file is out of date", "cp: cannot stat 'app': No such file or directory"])
def test_an_error_long_before_the_job_gave_up_does_not_hide_what_came_last(early, last):
    text = "\n".join(cause_of(f"{early}{work(60)}{last}\nmake: *** [all] Error 1\n{work(30)}").lines())
    assert last in text
    assert len(text.splitlines()) <= 12


def test_an_error_that_was_caught_in_silence_does_not_hide_the_jobs_last_words():
    lines = cause_of(f"{CAUGHT}{work(60)}the checksums differ").lines()
    assert lines[-4] == "Just before it ended:"
    assert lines[-1] == "  the checksums differ"


def test_the_clean_up_after_a_crash_is_not_quoted():
    assert "copied" not in "\n".join(cause_of(CRASH + work(60)).lines())


def test_workers_that_fail_alike_are_quoted_once():
    first, second = (CRASH.replace("7", rank) for rank in "12")
    assert "\n".join(cause_of(first + work(30) + second).lines()).count("KeyError") == 1


def test_timestamps_change_nothing():
    output, _ = recorded("jest")
    stamped = "".join(f"2027-01-02T10:00:00.123Z {line}\n" for line in output.splitlines())
    assert cause_of(stamped).tests == cause_of(output).tests
    assert JEST_ERROR in cause_of(stamped).headline


@pytest.mark.parametrize(
    "before",
    [
        "WARNING: failed to read the cache\n",
        f"{CAUGHT}{work(2)}",
        f"ERROR:root:could not fetch\n{CAUGHT}",
        f"{CRASH.replace('KeyError: 7', 'ImportError: no kernels')}falling back to the slow path\n",
        f"{CRASH.replace('KeyError: 7', 'ValueError: a bad row')}{work(500)}",
        "Exception ignored in: <function close>\n" + CRASH.replace("KeyError: 7", "OSError: closed"),
    ],
    ids=["a warning", "caught", "logged", "recovered from", "long outlived", "ignored"],
)
def test_an_error_that_the_job_got_over_is_not_the_cause(before):
    assert cause_of(before + CRASH + work(20)).headline == "KeyError: 7"


@pytest.mark.parametrize(
    "after",
    [
        "rm: cannot remove 'scratch': No such file or directory\n",
        "Skipping the upload\n",
        "npm ERR! code 1\nmake: *** [Makefile:2: all] Error 2\n",
        CRASH.replace("KeyError: 7", "subprocess.CalledProcessError: Command 'job' returned non-zero exit status 1."),
        CRASH.replace("KeyError: 7", "OSError: the folder is gone"),
    ],
    ids=["tidying", "a skipped step", "trailers", "a launcher", "a second crash"],
)
def test_what_follows_from_an_error_is_not_the_cause(after):
    assert cause_of(CRASH + after + work(20)).headline == "KeyError: 7"


@pytest.mark.parametrize("margin", ["      ", "remote: ", "api | ", "worker 12:00 > "])
def test_a_traceback_is_followed_when_another_program_passes_it_on(margin):
    passed_on = "".join(f"{margin}{line}\n" for line in CRASH.splitlines())
    assert cause_of(passed_on + work(30)).headline.endswith("KeyError: 7")


def test_errors_that_keep_coming_do_not_hide_the_last():
    noise = f"ERROR a bad request\n{work(5)}" * 100
    assert "the ledger is gone" in "\n".join(cause_of(f"{noise}ERROR the ledger is gone").lines())


def test_a_chain_of_exceptions_names_its_root():
    lines = cause_of(recorded("python")[0]).lines()
    assert any(line.startswith("Caused by: json.decoder.JSONDecodeError") for line in lines)
    assert not any("rates are down" in line for line in lines)


def test_with_no_error_it_gives_the_last_lines_and_claims_nothing():
    cause = cause_of(f"{CAUGHT}falling back to the copy\n{work(30)}")
    assert cause.headline == ""
    assert cause.lines()[-2:] == ["  copied shard 29", "Earlier, and perhaps handled: TimeoutError: slow"]


def test_context_gives_way_first_when_there_is_little_room():
    lines = cause_of(recorded("pytest")[0]).lines(3)
    assert [line.split()[0] for line in lines] == ["E", "Failed", "2"]


def test_what_is_kept_is_bounded_and_can_be_stored():
    stored = TypeAdapter(CauseFinder)
    finder = CauseFinder()
    for number in range(1000):
        finder.add(f"FAILED test_a.py::test_{number} - {'x' * 3000}")
        finder.add(f"FAIL\tshop/part{number}\t0.1s")
    state = stored.dump_json(finder)
    assert len(state) < 10_000
    assert stored.validate_json(state).cause() == finder.cause()
    assert "test_a.py::test_0; " in finder.cause().lines()[1]
    assert finder.cause().lines()[1].endswith("and more")
