"""Where a restarted job's own lines begin, in a log that it appends to."""

import os

import pytest

from runtend.link.bridge.escapes import Escape
from runtend.link.bridge.log_history import LogHistory
from runtend.link.reading.intake import Intake
from runtend.link.watch import LinkWatch
from runtend.protocol.events import Output
from runtend.system.process import ProcessId
from runtend.text.commands.effects import written_logs
from runtend.text.secrets import Redactor

SERVE = "serve >> dev.log 2>&1"


class Project:
    def __init__(self, folder):
        self.folder = folder
        self.log = folder / "dev.log"
        self.history = LogHistory(lambda _: True)

    def prints(self, line, at):
        with self.log.open("a") as file:
            print(line, file=file)
        os.utime(self.log, (at, at))
        self.history.tick()

    def finds_writer(self, pid, began_at):
        self.history.note_writer(Escape(SERVE, ProcessId(pid, began_at), began_at, "", {str(self.log)}, []))

    def own_lines(self):
        intake = Intake("w", Redactor(), log_starts=self.history.starts(sure_only=False))
        watch = LinkWatch(intake, 0)
        watch.add_logs([str(self.log)])
        return [line for event in watch.poll(1) if isinstance(event, Output) for line in event.lines]


@pytest.fixture
def project(tmp_path):
    project = Project(tmp_path.resolve())
    project.history.note_run(SERVE, project.folder, now=10, began_at=10)
    project.prints("ready, first", at=11)
    return project


def test_lines_that_came_before_the_host_told_of_a_restart_are_the_new_runs(project):
    assert project.own_lines() == ["ready, first"]
    project.prints("ready, second", at=21)
    project.history.note_run(SERVE, project.folder, now=22, began_at=20)
    assert (project.own_lines(), project.history.unsure()) == (["ready, second"], {})
    assert project.history.has_a_run_since(str(project.log), 15)


def test_with_no_time_of_its_start_nothing_counts_until_its_own_process_is_found(project):
    project.finds_writer(1, began_at=10)
    project.prints("ready, second", at=21)
    project.history.note_run(SERVE, project.folder, now=22)
    project.finds_writer(1, began_at=10)  # The first run still lives.
    assert (project.own_lines(), project.history.unsure()) == ([], {str(project.log): SERVE})
    assert project.history.starts(sure_only=True) == {}

    project.finds_writer(2, began_at=20)
    assert (project.own_lines(), project.history.unsure()) == (["ready, second"], {})


@pytest.mark.parametrize(("command", "line"), [("serve > dev.log", "ready, first"), (SERVE, "ready after a clean-up")])
def test_all_of_a_log_that_was_begun_anew_counts(project, command, line):
    project.history.note_run(command, project.folder, now=20, began_at=20)
    project.log.write_text(f"{line}\n")
    assert project.own_lines() == [line]


def test_what_a_command_line_says_of_its_logs():
    assert written_logs("cd web && npm run dev &>> dev.log") == [("web/dev.log", True)]
    assert written_logs("make | tee -a all.log; make test 2> err.log") == [("all.log", True), ("err.log", False)]
    assert written_logs("make > a.log; serve >> a.log") == [("a.log", False)]
    assert written_logs("echo started >> dev.log; serve > /dev/null") == []
