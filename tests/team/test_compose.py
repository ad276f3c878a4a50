import json
import os
import re
import resource
import shutil
import socket
import subprocess
from contextlib import ExitStack, contextmanager

import httpx
import pytest

from runtend.system.home import Home
from runtend.system.settings_file import load_settings
from tests.support.deployment import CHECKOUT, ONE_SHOTS, SERVICES, Deployment
from tests.support.programs import require
from tests.support.waiting import eventually

MANUAL = (CHECKOUT / "docs/team.md").read_text()


def resolved_services(folder):
    compose = require(shutil.which("docker-compose"), "docker-compose")
    shutil.copy(CHECKOUT / "docker-compose.yml", folder)
    done = subprocess.run([compose, "config", "--format", "json"], cwd=folder, capture_output=True, check=True)
    return json.loads(done.stdout)["services"]


def follow_the_manual(heading, folder):
    """Runs the `tar` commands under that comment, with the volumes as folders."""
    steps = re.search(rf"# {heading}.*\n((?:.+\n)+)", MANUAL)[1]
    steps = re.sub(r"docker compose run .* tar -C /", "tar", steps)
    subprocess.run(["sh", "-ec", re.sub(r"docker compose .*", "", steps)], cwd=folder, check=True)


def test_compose_accepts_the_file_and_publishes_only_on_loopback(tmp_path):
    services = resolved_services(tmp_path)
    published = {name: port["host_ip"] for name, service in services.items() for port in service.get("ports", ())}
    assert published == {"proxy": "127.0.0.1", "flower": "127.0.0.1"}
    assert {name for name, service in services.items() if "healthcheck" not in service} == ONE_SHOTS


def test_one_service_builds_the_image_that_all_run_and_none_pulls_it(tmp_path):
    """Compose's pkg/compose/pull.go would otherwise ask a registry for that name before it builds."""
    services = resolved_services(tmp_path)
    assert len({service["image"] for service in services.values()}) == 1
    assert {service["pull_policy"] for service in services.values()} == {"never"}
    assert [name for name, service in services.items() if "build" in service] == ["secrets"]


@contextmanager
def descriptor_limit(soft):
    """What starts meanwhile inherits it."""
    before = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (soft, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_NOFILE, before)


def answers_behind(connections, url):
    with descriptor_limit(connections + 500), ExitStack() as held:
        for _ in range(connections):
            held.enter_context(socket.create_connection(("127.0.0.1", httpx.URL(url).port)))
        return httpx.get(f"{url}/livez", verify=False, timeout=20).status_code == 200


def test_one_api_holds_600_sessions_connections_under_dockers_limit_of_descriptors(tmp_path):
    """Docker 29 starts a container with a soft limit of 1,024 (https://github.com/moby/moby/issues/51485)."""
    with Deployment(tmp_path / "server") as team:
        with descriptor_limit(1024):
            team.up("api")
        assert answers_behind(1200, team.url)


def test_the_local_monitor_holds_more_connections_than_a_macs_256_descriptors(machine):
    with descriptor_limit(256):
        machine.status()
    assert answers_behind(400, machine.local.running().url)


def test_the_services_can_reach_the_machine_and_read_their_settings_under_selinux(tmp_path):
    services = resolved_services(tmp_path)
    for name in ("api", "judge"):
        assert re.search("host.docker.internal[=:]host-gateway", str(services[name]["extra_hosts"]))
    mounts = [mount for service in services.values() for mount in service["volumes"] if mount["type"] == "bind"]
    assert {mount["bind"].get("selinux") for mount in mounts} == {"z"}


def test_the_manuals_destinations_reach_the_workers_from_a_file_that_git_ignores(tmp_path):
    (tmp_path / ".env").write_text("\n".join(re.findall(r"(?m)^RUNTEND_ESCALATION.*", MANUAL)))
    escalation = load_settings(Home(tmp_path), resolved_services(tmp_path)["judge"]["environment"]).escalation
    assert escalation.destinations[escalation.default[0]].get_secret_value() == "slack://TOKEN_A/TOKEN_B/TOKEN_C"
    assert ".env" in (CHECKOUT / ".gitignore").read_text().split()


@pytest.mark.skipif(os.geteuid() != 0 or not shutil.which("setfacl"), reason="it needs root and setfacl")
def test_settings_checked_out_under_umask_077_are_readable_by_the_services_alone(tmp_path):
    config, service = tmp_path / "config", SERVICES["permissions"]
    subprocess.run(["cp", "-r", CHECKOUT / "config", config], umask=0o077, check=True)
    subprocess.run(["chown", "-R", "1000:1000", config], check=True)

    def can_read(user, *files):
        reader = subprocess.run(["cat", *files], cwd=config, user=user, group=user, capture_output=True)
        return reader.returncode == 0

    assert not can_read(10001, "runtend.toml")
    capabilities = ",".join(["-all", *(f"+{name.lower()}" for name in service["cap_add"])])
    command = [word.replace("/etc/runtend", str(config)) for word in service["command"]]
    subprocess.run(["setpriv", "--bounding-set", capabilities, *command], check=True)
    subprocess.run(["touch", config / "ca.pem"], umask=0o077, check=True)
    assert can_read(10001, "runtend.toml", "redis.conf", "ca.pem")
    assert not can_read(10002, "runtend.toml")


def test_the_services_pass_a_reminder_stop_gracefully_and_come_back_from_a_backup(tmp_path, machine):
    with Deployment(tmp_path / "server").up() as team:
        made = team.exec("api", "runtend", "token", "create", "ada")
        assert f"runtend login {team.url}" in made.stderr
        ada = {"RUNTEND_URL": team.url, "RUNTEND_TOKEN": made.stdout.strip()}
        run = machine.train(env=ada)
        run.tell("nan")
        run.expect("[runtend] reminder")
        assert run.finish() == 0
        for name in team.running:
            eventually(lambda name=name: team.healthy(name))
        assert "nan_loss" in [row.get("cause") for row in team.log_rows("digest")]

        assert set(team.stop().values()) <= {0, -15}
        assert not team.healthy("api")
        (team.folder / ".env").write_text("DEEPSEEK_API_KEY=kept")
        follow_the_manual("Back up", team.folder)
        subprocess.run(["rm", "-r", "data", "secrets", "config", ".env"], cwd=team.folder, check=True)
        follow_the_manual("Restore", team.folder)
        assert (team.folder / ".env").read_text() == "DEEPSEEK_API_KEY=kept"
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


@pytest.mark.parametrize("flower_url", ["https://flower.example.com/", None])
def test_the_team_page_links_to_flower_url_or_else_to_composes_flower(tmp_path, flower_url):
    settings = f"flower_url = '{flower_url}'" if flower_url else ""
    with Deployment(tmp_path / "server", settings).up("api") as team:
        login = {"token": team.secret("admin-token"), "then": "/team"}
        page = team.http.post("/login", data=login, follow_redirects=True)
    assert f'href="{flower_url or team.flower_url}"' in page.text


def test_compose_leaves_flower_url_to_the_settings_file_and_follows_flowers_port(tmp_path):
    (tmp_path / ".env").write_text("RUNTEND_FLOWER_PORT=5566")
    environment = resolved_services(tmp_path)["api"]["environment"]
    assert load_settings(Home(tmp_path), environment).flower_url is None
    assert environment["RUNTEND_FALLBACK_FLOWER_URL"] == "http://127.0.0.1:5566"
