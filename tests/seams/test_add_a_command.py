"""A command that reads the monitor is one file and one row. This file stands for that file."""

import json
import re
from pathlib import Path

import pytest
from typer.testing import CliRunner

from runtend.cli import app, options
from runtend.cli.command_table import COMMANDS, CommandRow
from runtend.cli.connect import connect
from runtend.cli.printing import show
from tests.support.links import transport_to

CHECKOUT = Path(__file__).parents[2]


def troubled(as_json: options.Json = False) -> None:
    """List your jobs that are in trouble."""
    watches = [watch for watch in connect().overview().watches if watch.health == "trouble"]
    show(watches, lambda found: "\n".join(watch.purpose for watch in found), as_json)


ROW = CommandRow("troubled", f"{__name__}:troubled")


@pytest.fixture
def call(monkeypatch):
    monkeypatch.setattr(app, "COMMANDS", [*COMMANDS, ROW])

    def call(*arguments, env=None):
        return CliRunner().invoke(app.make_app(), arguments, env=env, prog_name="runtend", catch_exceptions=False)

    return call


def test_it_reads_the_monitor_for_a_person_and_for_a_program(call, monitor, monkeypatch):
    monkeypatch.setattr("runtend.link.connection.client.connect", lambda url, local: transport_to(monitor))
    monitor.headers("ada")
    monitor.watch(purpose="the healthy one").train([2.1, 2.0])
    monitor.watch(purpose="the lost one").go_nan()

    team = {"RUNTEND_URL": "http://testserver", "RUNTEND_TOKEN": "token-of-ada"}
    assert call("troubled", env=team).stdout == "the lost one\n"
    assert [watch["health"] for watch in json.loads(call("troubled", "--json", env=team).stdout)] == ["trouble"]


def test_it_is_in_the_help_and_is_completed(call):
    assert "List your jobs that are in trouble." in call("--help").stdout
    asking = {"_RUNTEND_COMPLETE": "complete_bash", "COMP_WORDS": "runtend trou", "COMP_CWORD": "1"}
    assert call(env=asking).stdout == "troubled\n"


def test_only_the_typed_client_and_the_api_know_the_monitors_paths():
    a_path = re.compile(r"""["'`}](?:/v1/|/livez)""")
    files = [path for top in ("runtend", "tasks", "workers") for path in (CHECKOUT / top).rglob("*")]
    sources = [path for path in files if path.suffix in (".py", ".js", ".sh", ".html")]
    knowing = [path.relative_to(CHECKOUT) for path in sources if a_path.search(path.read_text(encoding="utf-8"))]

    own_paths = ("runtend/monitor/api", "runtend/monitor/judges")  # A judge's paths are its provider's.
    others = [path for path in knowing if not any(map(path.is_relative_to, own_paths))]
    # The status line has no time to import the client, so it knows its own one path.
    assert sorted(others) == [Path("runtend/cli/status/line/asking.py"), Path("runtend/protocol/client.py")]
