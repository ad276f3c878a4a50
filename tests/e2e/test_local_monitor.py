import re
import select
import signal
import socket
from contextlib import suppress

import httpx
import pytest
from runtend.workers.local.ports import free_port

from runtend.system.log_file import MAX_BYTES, RotatedLog
from runtend.system.machine import ThisMachine
from tests.support.machine import Machine
from tests.support.waiting import eventually


def processes(record):
    return [process for process in [record.process, *record.children] if process.find()]


def test_two_jobs_share_a_monitor_and_outlive_its_death(machine):
    runs = [machine.train(), machine.train()]
    for run in runs:
        machine.watch_when(run.watch, lambda s: s["health"] == "ok")
    first = machine.local.running()
    first.process.find().kill()
    for run in runs:
        run.tell("nan")
    for run in runs:
        run.expect("[runtend] reminder")
    assert processes(first) == []
    for run in runs:
        assert (run.finish(), run.stdout.count("\n"), run.stderr.count("[runtend] reminder")) == (0, 9, 1)
    second = machine.local.running()
    assert machine.call("down").returncode == 0
    assert processes(second) == []


def test_checks_resume_after_redis_is_killed(machine):
    machine.configure("[watch]\nfirst_check_s = 3")
    run = machine.train()
    machine.watch_when(run.watch, lambda s: s["next_check_at"])
    (redis,) = machine.local.running().children
    redis.find().kill()
    machine.watch_when(run.watch, lambda s: s["checks_made"])
    run.tell("nan")
    run.expect("[runtend] reminder")


def test_a_monitor_that_is_killed_leaves_no_redis_behind(machine):
    machine.status()
    record = machine.local.running()
    assert len(processes(record)) == 2
    record.process.find().kill()
    eventually(lambda: not processes(record))


def test_a_job_that_ends_before_the_monitor_is_up_is_still_recorded_and_the_monitor_exits_when_idle(machine):
    assert machine.call("run", "--", "sh", "-c", "exit 4").returncode == 4
    eventually(lambda: [w for w in machine.get("/v1/status").get("watches", ()) if w["exit_code"] == 4])
    record = machine.local.running()
    machine.configure("[local]\nidle_exit_s = 0.5")
    eventually(lambda: not processes(record))


def test_up_takes_over_in_the_foreground_and_two_homes_do_not_collide(machine, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
        assert f"cannot listen on port {port}" in machine.call("up", "--port", str(port)).stderr
    machine.status()
    up = machine.start("up", "--port", str(port))
    up.expect(f"up at http://127.0.0.1:{port}")
    assert httpx.get(f"http://127.0.0.1:{port}/healthz").status_code == 200
    assert "already up" in machine.call("up").stderr
    with Machine(tmp_path / "other") as other:
        assert other.status()["watches"] == []
    record = machine.local.running()
    up.process.send_signal(signal.SIGINT)
    assert (up.finish(), processes(record)) == (0, [])


def test_login_stores_a_token_for_the_user_alone(machine, tmp_path):
    token = machine.call("token", "create", "ada").stdout
    url = machine.local.running().url
    with Machine(tmp_path / "laptop") as laptop:
        assert "401" in laptop.call("login", url, input="wrong\n").stderr
        assert "as ada" in laptop.call("login", url, input=token).stderr
        assert (laptop.home / "login.json").stat().st_mode & 0o077 == 0
        assert laptop.status()["user"] == "ada"
        assert not laptop.local.exists()


def test_a_disabled_or_excluded_job_runs_unwatched(machine):
    disabled = machine.call("run", "--", "echo", "hi", env={"RUNTEND_DISABLE": "1"})
    machine.configure(f"link.exclude = ['{machine.folder}']")
    excluded = machine.call("run", "--", "echo", "hi")
    assert disabled.stdout == excluded.stdout == "hi\n"
    assert "RUNTEND_DISABLE" in disabled.stderr
    assert "link.exclude" in excluded.stderr
    assert not machine.local.exists()


def test_up_with_flower_and_a_link_to_the_dashboard(machine):
    up = machine.start("up", "--flower")
    url, password = re.search(
        r"Flower is at (\S+); user admin, password (\w+)", up.expect("the monitor is up")
    ).groups()

    def flower(auth):
        with suppress(httpx.TransportError):
            return httpx.get(url, auth=auth, verify=False).status_code

    assert (eventually(lambda: flower(("admin", password))), flower(None)) == (200, 401)
    assert "Needs attention" in httpx.get(machine.call("dashboard").stdout.strip(), follow_redirects=True).text
    machine.call("down")
    assert flower(None) is None


@pytest.mark.parametrize("flower_url", ["https://flower.example.com/", None])
def test_the_team_page_links_to_flower_url_or_else_to_the_flower_that_up_started(machine, flower_url):
    if flower_url:
        machine.configure(f"flower_url = '{flower_url}'")
    # Two Flowers that start together would both find the usual port free, and the test above uses that one.
    up = machine.start("up", "--flower", f"--flower-port={free_port()}")
    started = re.search(r"Flower is at (\S+);", up.expect("the monitor is up"))[1]
    team_page = httpx.get(f"{machine.call('dashboard').stdout.strip()}&then=/team", follow_redirects=True)
    assert f'href="{flower_url or started}"' in team_page.text


def test_the_celery_settings_of_the_users_own_project_are_left_alone(machine):
    with socket.create_server(("127.0.0.1", 0)) as their_broker:
        address = f"redis://127.0.0.1:{their_broker.getsockname()[1]}/0"
        theirs = {"CELERY_BROKER_URL": address, "CELERY_RESULT_BACKEND": address, "CELERY_CONFIG_MODULE": "shop.conf"}
        doctor = machine.call("doctor", env=theirs, timeout=90)
        assert doctor.returncode == 0, doctor.stdout
        assert select.select([their_broker], [], [], 0)[0] == []


def test_the_monitor_and_its_data_are_found_after_the_host_name_changes(machine):
    if not ThisMachine.seen_from(machine.home).alone:
        pytest.skip("here a machine is known by its host name")
    (machine.folder / "sitecustomize.py").write_text("import socket\nsocket.gethostname = lambda: 'dhcp-17'")
    machine.call("token", "create", "ada")
    record = machine.local.running()
    assert "ada" in machine.call("token", "list", env={"PYTHONPATH": str(machine.folder)}).stdout
    assert machine.local.running() == record
    assert len(list(machine.home.glob("machines/*"))) == 1


def test_a_full_log_is_kept_as_its_earlier_part(machine):
    machine.status()
    log = RotatedLog(machine.local.log_file)
    with log.path.open("ab") as file:  # Redis writes to it in this way.
        file.write(b"." * MAX_BYTES + b"the last words\n")
    eventually(lambda: log.path.stat().st_size < MAX_BYTES)
    assert b"the last words" in log.earlier.read_bytes()
