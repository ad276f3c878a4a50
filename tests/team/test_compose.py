import json
import shutil
import subprocess
import tarfile

from tests.support.deployment import CHECKOUT, SERVICES, Deployment
from tests.support.programs import require
from tests.support.waiting import eventually


def test_compose_accepts_the_file_and_publishes_only_on_loopback():
    compose = require(shutil.which("docker-compose"), "docker-compose")
    done = subprocess.run([compose, "config", "--format", "json"], cwd=CHECKOUT, capture_output=True, check=True)
    services = json.loads(done.stdout)["services"]
    published = {name: port["host_ip"] for name, service in services.items() for port in service.get("ports", ())}
    assert published == {"api": "127.0.0.1", "flower": "127.0.0.1"}
    assert {name for name, service in services.items() if "healthcheck" not in service} == {"secrets"}


def test_the_services_pass_a_reminder_stop_gracefully_and_come_back_from_a_backup(tmp_path, machine):
    with Deployment(tmp_path / "server").up() as team:
        made = team.exec("api", "runtend", "token", "create", "ada")
        assert f"runtend login {team.url}" in made.stderr
        ada = {"RUNTEND_URL": team.url, "RUNTEND_TOKEN": made.stdout.strip()}
        run = machine.train(env=ada)
        run.tell("nan")
        run.expect("[runtend] reminder")
        assert run.finish() == 0
        for name in SERVICES.keys() - {"secrets"}:
            eventually(lambda name=name: team.healthy(name))
        assert "nan_loss" in [row.get("cause") for row in team.log_rows("digest")]

        assert set(team.stop().values()) <= {0, -15}
        assert not team.healthy("api")
        with tarfile.open(tmp_path / "backup.tar", "w") as backup:
            for volume in ("data", "secrets"):
                backup.add(team.folder / volume, volume)
                shutil.rmtree(team.folder / volume)
        shutil.unpack_archive(tmp_path / "backup.tar", team.folder)
        team.up("api")
        assert "the loss has turned nan" in machine.call("status", run.watch, env=ada).stdout


def test_checks_resume_after_redis_restarts_and_revoking_ends_a_poll(tmp_path, machine):
    with Deployment(tmp_path / "server", "watch.first_check_s = 1").up("api", "digest", "judge", "reconciler") as team:
        run = machine.train(env=team.member("ada"))

        def checks():
            return team.as_admin("GET", f"/v1/watches/{run.watch}?owner=ada").json().get("checks_made", 0)

        before = eventually(checks)
        team.running["redis"].kill()
        team.start("redis")
        eventually(lambda: checks() > before, timeout=60)

        team.as_admin("DELETE", "/v1/tokens/ada")
        run.expect("unknown or revoked")
        assert run.finish() == 0


def test_a_full_redis_is_named_and_costs_the_job_and_its_reminder_nothing(tmp_path, machine):
    with Deployment(tmp_path / "server").up("api", "reconciler") as team:
        ada = team.member("ada")
        team.redis.config_set("maxmemory", 1)
        for name in ("api", "reconciler"):  # What starts now must not exit either.
            team.running[name].kill()
            team.start(name)
        team.start("digest").expect("OutOfMemoryError")
        eventually(lambda: team.answers("/livez"))
        run = machine.train(env=ada)
        run.tell("nan")
        run.expect("loss=nan", stream="stdout")
        run.expect("Redis is full")
        assert not team.answers("/healthz")
        team.redis.config_set("maxmemory", 0)
        run.expect("[runtend] reminder")
        assert run.finish() == 0
