from runtend.hosts.codex import jobs
from runtend.hosts.codex.jobs import Execution
from runtend.hosts.sidecar.reports import NewOutput


def test_a_late_watch_gets_the_start_and_the_end_and_a_count_of_the_rest(monkeypatch):
    monkeypatch.setattr(jobs, "KEPT_CHARS", 4)
    monkeypatch.setattr(jobs, "UNREAD_CHARS", 8)
    execution = Execution("1")
    for letter in "abcde":
        execution.add(letter * 4)
    assert execution.since(0) == NewOutput("aaaabbbb", next=8)
    assert execution.since(8) == NewOutput("eeee", next=20, lost=8)
    execution.add("ffffgggg")
    assert execution.since(20) == NewOutput("ffffgggg", next=28)
