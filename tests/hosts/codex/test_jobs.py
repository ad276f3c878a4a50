from runtend.hosts.codex.jobs import Jobs
from runtend.hosts.sidecar.reports import JobFinished


def start(jobs, name):
    item = {"id": f"item-{name}", "type": "commandExecution", "processId": name, "command": "train", "cwd": "/"}
    jobs.notified("item/started", {"item": item})
    return item


def say(jobs, name, text):
    jobs.notified("item/commandExecution/outputDelta", {"itemId": f"item-{name}", "delta": text})


def test_a_long_job_outlasts_any_number_of_short_commands():
    jobs = Jobs(lambda _: None)
    start(jobs, "long")
    for number in range(500):
        jobs.notified("item/completed", {"item": start(jobs, str(number))})
    say(jobs, "long", "loss=nan\n")
    assert jobs.read("long", 0).text == "loss=nan\n"


def test_the_start_that_the_stream_misses_comes_from_the_first_result():
    jobs = Jobs(lambda _: None)
    start(jobs, "1")
    say(jobs, "1", "step 1\nstep 2\n")
    jobs.add_start("1", "Error: no GPU\nstep 1\n")
    assert jobs.read("1", 0).text == "Error: no GPU\nstep 1\nstep 2\n"


def test_a_job_that_ended_while_the_daemon_was_out_of_reach_ends_with_no_exit_code():
    events = []
    jobs = Jobs(events.append)
    start(jobs, "1")
    jobs.catch_up(jobs.running(), [])
    assert events[-1] == JobFinished("1", exit_code=None, killed=False)


def test_a_command_that_needs_approval_is_a_job_once_it_runs_and_not_after_it_has_ended():
    events = []
    jobs = Jobs(events.append)
    listed = []
    for name in ("slow", "quick"):
        item = {"id": name, "type": "commandExecution", "processId": None, "source": "agent"}
        jobs.notified("item/started", {"item": item})
        listed.append({"itemId": name, "processId": name, "command": "make", "cwd": "/"})
    assert events == []

    jobs.notified("item/completed", {"item": {"id": "quick"}})
    jobs.note_starts(listed)
    assert [job.job for job in events] == ["slow"]
    assert jobs.unstarted() == set()
