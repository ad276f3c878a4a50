"""Values as people type them on the command line."""

from typing import get_args

import pytest
from typer.testing import CliRunner

from runtend.cli.app import make_app
from runtend.cli.values import duration
from runtend.errors import UsageError
from runtend.protocol.filters import SessionState, WatchState


@pytest.mark.parametrize(
    ("text", "seconds"),
    [("90", 90), ("1.5", 1.5), ("1h30", 5400), ("1H 30", 5400), ("1h30m", 5400), ("2m5", 125), ("1d12", 129_600)],
)
def test_a_number_with_no_unit_is_in_the_next_smaller_one(text, seconds):
    assert duration(text) == seconds


@pytest.mark.parametrize("text", ["30s5", "1 30", "10ms", "h30", "0", ""])
def test_a_duration_that_could_mean_several_things_is_refused(text):
    with pytest.raises(ValueError, match="write a duration like"):
        duration(text)


@pytest.mark.parametrize(
    ("options", "said"),
    [
        (["--sessions", "--state", "failed"], "a session's --state is one of attention, working, "),
        (["--state", "stuck"], "a watch's --state is one of attention, running, "),
    ],
)
def test_a_state_that_does_not_exist_is_answered_with_those_that_do(options, said):
    with pytest.raises(UsageError, match=said):
        CliRunner().invoke(make_app(), ["status", *options], catch_exceptions=False)


@pytest.mark.parametrize(("whose", "states"), [("watches", WatchState), ("sessions", SessionState)])
def test_the_help_of_status_names_every_state(whose, states):
    shown = " ".join(CliRunner().invoke(make_app(), ["status", "--help"]).stdout.split())
    assert f"For {whose}: {', '.join(state for state in get_args(states) if state)}." in shown
