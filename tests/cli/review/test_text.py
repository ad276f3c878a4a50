import pytest
from rich.cells import cell_len

from runtend.cli.review.text import describe_review
from runtend.protocol.settings import Settings
from tests.cli.review.transcripts import REFUSAL, Claude

SECRET = "ghp_Zq8mW2kT9xLr4VbN7cYd1HsF6uJe3PaG5oXi"


@pytest.fixture
def shown(review):
    return lambda *transcripts, width=80: describe_review(review(*transcripts), Settings(), width)


def in_one_line(text):
    return " ".join(word for word in text.split() if word != "|")


def asked(session, command, times=3):
    for _ in range(times):
        call = session.call("Bash", command=command)
        session.wait(100).add("call-started", toolUseId=call).result(call)
    return session


def test_it_gives_the_time_and_then_the_costliest_first(shown):
    session = Claude().wait(100).edit(300).use("AskUserQuestion", 600, questions=[{"question": "Which database?"}])
    text = in_one_line(shown(session))
    assert "The model 1m40s 10%" in text
    assert "Waiting for you 15m00s 90%" in text
    assert "at most 30 minutes" in text
    assert "1. 1 question or plan that waited for you: 10m00s 10m00s Which database?" in text
    assert "2. 1 permission prompt: 5m00s, inferred" in text
    assert "runtend install claude-code" in text


@pytest.mark.parametrize("width", [60, 80])
def test_other_peoples_text_stays_text_and_fits(shown, width):
    hostile = f"\x1b]0;title\x07[bold] {'宽' * 90} {SECRET}\nsecond line"
    session = Claude().bash(f"echo '{hostile}'", 70).use("AskUserQuestion", 70, questions=[{"question": hostile}])
    text = shown(session.die(hostile), width=width)
    assert max(map(cell_len, text.splitlines())) <= width
    assert "[bold]" in text
    assert "\x1b" not in text
    assert SECRET[-8:] not in text


def test_only_what_reads_or_checks_and_was_never_refused_is_offered_for_allowing(shown):
    session = Claude()
    for command in ("npm run lint", "go test ./...", "git push", "rm -rf out", "python test.py", "npm run lint:fix"):
        asked(session, command, times=4)
    asked(session, "git -C ../other diff")
    asked(session, "git diff && git reset --hard").bash("go test ./...", 40, REFUSAL, failed=True)
    text = in_one_line(shown(session))
    assert "Asked most often: go test (5), " in text
    assert "Claude Code's /permissions can allow those that only read or check: npm run lint. " in text


def test_edits_that_often_asked_are_given_with_the_mode_that_allows_them(shown):
    advice = "File edits took 5m00s of this. Claude Code's accept-edits mode (Shift+Tab) allows those in the project."
    assert advice in in_one_line(shown(Claude().edit(100).edit(100).edit(100)))


def test_a_quote_keeps_the_errors_words(shown):
    folder = "/work/shop/services/checkout/internal/payments/providers/adapters/generated/clients"
    session = Claude()
    for _ in range(4):
        error = f"{folder}/card.go:12:3: undefined: ChargeOptions, which the billing package no longer exports at all"
        session.wait(5).fail(f"go vet -tags integration,slow {folder}/...", error)
    assert "undefined: ChargeOptions, which the billing package no longer exports" in in_one_line(shown(session))


def test_an_error_that_cost_no_time_has_no_estimate(shown):
    text = shown(*[Claude().bash("make", 5, "cd:1: command not found: __zoxide_z") for _ in range(3)])
    assert "1. 1 error that came back in session after session\n" in text


def test_a_session_with_nothing_to_mend_says_so(shown):
    assert shown(Claude().wait(5).say()).endswith("The rules see nothing to mend.")
