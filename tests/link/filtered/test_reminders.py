"""What an agent, its person and the monitor learn of a check behind a filter."""

import shutil
import time

from runtend.errors import UnreachableError
from runtend.link.bridge.protocol import Happened, HostJob
from runtend.link.kept.keeper import Keeper
from runtend.link.sessions.raw_events import RawAssistantMessage, RawTurnEnd
from runtend.protocol.mutes import Scope
from runtend.protocol.settings import Settings
from runtend.text.secrets import Redactor
from tests.support.programs import require
from tests.support.waiting import eventually

FAILING = "sh run_tests.sh 2>&1 | tail -5"


def receipts(host):
    return [(message.cause, message.receipt) for message in host.status().messages]


def test_a_hidden_failure_is_told_kept_and_listed(host):
    (text,) = host.run(FAILING)
    (kept,) = host.kept.of_session("s1")
    assert text.startswith(f"[runtend] reminder {kept.id}.1: ")
    assert "AssertionError: total is 41" in text
    assert "test_total" in text
    assert f'job_log(job_id="{kept.id}")' in text
    assert "ghp_" not in text
    assert receipts(host) == [("hidden_failure", "seen")]


def test_a_failure_in_the_middle_of_a_long_output_is_found(host):
    host.shell.files["long_tests.sh"] = "seq -f '%0200g' 9999; sh run_tests.sh; seq -f '%0200g' 9999"
    (text,) = host.run("sh long_tests.sh | tail -1")
    assert "total is 41" in text
    assert "test_total" in text


def test_a_makefile_that_goes_on_after_a_failure_adds_nothing(host):
    require(shutil.which("make"), "make")
    host.shell.files["Makefile"] = "lax:\n\tsh run_tests.sh || true\nstrict:\n\t@sh run_tests.sh\n"
    assert host.run("make lax 2>&1 | tail -5") == []
    (text,) = host.run("make strict 2>&1 | grep table")
    assert "total is 41" in text


def test_the_monitor_gets_none_of_the_lines_around_the_error(host):
    host.run(FAILING)
    assert "4242" not in "".join(event.model_dump_json() for event in host.sent())


def test_a_pass_is_kept_and_adds_nothing(host):
    assert host.run("sh good_tests.sh | tail -5") == []
    assert [about.command for about in host.kept.of_session("s1")] == ["sh good_tests.sh | tail -5"]
    assert [event.passed_behind_filter for event in host.sent()] == [True]


def test_the_checks_output_is_later_than_that_of_a_watch_which_began_as_it_ended(host):
    call = host.start(FAILING)
    keeper = Keeper(host.shell.home, Settings, Redactor())
    keeper.begin("w-00000001", command=FAILING, sessions=["s1"], at=time.time())
    keeper.close()
    keeper.wait()
    host.finish(call)
    assert [about.id[0] for about in host.kept.of_session("s1")] == ["w", "f"]


def test_a_command_that_has_handed_its_output_over_gets_no_watch_but_its_next_run_does(host):
    host.settings = Settings(auto_watch={"after_s": 1})
    session = host.bridge._sessions["s1"]
    session.jobs.job_began(HostJob(job="1", command=FAILING, started_at=time.time() - 60, foreground=True))
    host.run(FAILING)
    host.bridge.tick()
    assert not session.watches

    session.jobs.job_began(HostJob(job="2", command=FAILING, started_at=time.time(), foreground=True))
    eventually(lambda: host.bridge.tick() or session.watches.of_job("2"))


def test_a_script_that_runs_no_tests_is_not_kept(host):
    host.shell.files["export.sh"] = "seq 9"
    assert host.run("sh export.sh | tail -1") == []
    assert host.kept.of_session("s1") == []


def test_the_same_failure_is_told_again_without_its_cause_and_another_with_it(host):
    host.run(FAILING)
    (again,) = host.run(FAILING)
    assert "1 failed" in again
    assert "AssertionError" not in again
    (other,) = host.run("sh run_tests.sh 40 2>&1 | tail -5")
    assert "total is 40" in other


def test_a_claim_that_the_tests_pass_is_known_to_be_false(host):
    host.run(FAILING)
    for event in (RawAssistantMessage(text="All tests pass."), RawTurnEnd()):
        host.bridge.hear(Happened(session="s1", event=event))
    assert "false_claim" in host.status().model_dump_json()


def test_observe_mode_only_records_it(make_host):
    host = make_host(mode="observe")
    assert host.run(FAILING) == []
    assert receipts(host) == [("hidden_failure", "observed")]


def test_a_mute_only_records_it(host, monitor):
    monitor.store.mutes.set("ada", Scope(rule="hidden_failure"), 60)
    assert host.run(FAILING) == []
    assert receipts(host) == [("hidden_failure", "muted")]


def test_either_sides_switch_turns_it_off(host, monitor):
    off = {"hidden_failure": {"enabled": False}}
    host.settings = Settings(watch=off)
    assert host.run(FAILING) == []
    host.settings = Settings()
    monitor.configure(watch=off)
    assert host.run(FAILING) == []
    assert receipts(host) == []


def test_one_that_is_rated_wrong_is_not_repeated(host):
    host.run(FAILING)
    host.client.rate(host.status().messages[0].id, useful=False)
    host.monitor.work()
    assert host.run(FAILING) == []


def test_it_is_told_with_the_monitor_down_and_with_nothing_kept(host, monkeypatch):
    def refuse(_):
        raise UnreachableError("it is down")

    monkeypatch.setattr(host.client, "reminding", refuse)
    host.settings = Settings(keep={"enabled": False})
    (text,) = host.run(FAILING)
    assert "is not kept" in text
    assert host.kept.ids() == []


def test_an_ignored_command_is_neither_told_nor_kept(host):
    host.settings = Settings(auto_watch={"ignore": ["run_tests"]})
    assert host.run(FAILING) == []
    assert (host.kept.ids(), host.raw_files()) == ([], [])
