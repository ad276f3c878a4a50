"""docker-compose.yml's services as plain processes, each with its own command and environment from that file."""

import json
import os
import re
import shutil
import subprocess
import sys
from functools import cached_property
from pathlib import Path

import httpx
import yaml
from runtend.workers.local.ports import free_port

from runtend.monitor.store import keys
from runtend.monitor.store.connection.address import open_redis
from tests.support.dns import Dns
from tests.support.machine import Running
from tests.support.programs import require
from tests.support.redis_server import server_binary
from tests.support.waiting import eventually

CHECKOUT = Path(__file__).parents[2]


def services_of(checkout):
    return yaml.safe_load((checkout / "docker-compose.yml").read_text())["services"]


SERVICES = services_of(CHECKOUT)
ONE_SHOTS = {name for name, service in SERVICES.items() if service["restart"] == "no"}


class Deployment:
    def __init__(self, folder, settings="", python=sys.executable, redis_url=None, checkout=CHECKOUT):
        """A `redis_url` stands for a Redis of the team's own, as .env would name it.

        To run a release, give its `python` and its `checkout`, since its services have other commands.
        """
        self._services = services_of(checkout)
        self.folder = folder
        self._programs = {"python": python, "runtend": str(Path(python).with_name("runtend"))}
        shutil.copytree(checkout / "config", folder / "config")
        if settings:
            (folder / "config/runtend.toml").write_text(settings)
        (folder / "data").mkdir()
        self.ports = {port: str(free_port()) for port in ("6379", "8000", "5555")}
        self.url = f"http://127.0.0.1:{self.ports['8000']}"
        self.flower_url = f"http://127.0.0.1:{self.ports['5555']}"
        self.http = httpx.Client(base_url=self.url, verify=False, timeout=40)
        self.running = {}
        self.environ = {"PATH": os.environ["PATH"], "C_FORCE_ROOT": "1"}
        self._started = 0
        self._own_redis = redis_url
        self._dns = None

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for running in self.running.values():
            running.kill()
        if self._dns:
            self._dns.shutdown()

    def up(self, *names):
        """Start these services, or by default all but the proxy. Without the proxy, the one API takes its port."""
        assert self.start("secrets").process.wait(40) == 0
        del self.running["secrets"]
        if "proxy" in names:
            self._put_the_apis_behind_the_proxy()
        if not self._own_redis:
            self.start("redis")
        for name in names or self._services.keys() - {*ONE_SHOTS, "redis", "proxy"}:
            self.start(name)
        eventually(lambda: self.answers("/livez"))
        return self

    def start(self, name):
        """Start a service. `judge-2` is a second `judge`, as `--scale` would make."""
        self._started += 1
        command = self._here(name, self._service(name)["command"])
        self.running[name] = Running(command, self.folder, f"{name}.{self._started}", env=self._environment(name))
        return self.running[name]

    def stop(self):
        """Stop the services as `docker compose stop` does, Redis last. Return each one's exit status."""
        statuses = {}
        for group in ([name for name in self.running if name != "redis"], ["redis"]):
            for name in group:
                self.running[name].process.terminate()
            statuses |= {name: self.running.pop(name).process.wait(30) for name in group}
        return statuses

    def exec(self, name, *command):
        return subprocess.run(self._here(name, command), env=self._environment(name), capture_output=True, text=True)

    def healthy(self, name):
        return self.exec(name, *self._service(name)["healthcheck"]["test"][1:]).returncode == 0

    def secret(self, name):
        return (self.folder / "secrets" / name).read_text().strip()

    def answers(self, path):
        try:
            return self.http.get(path).status_code == 200
        except httpx.TransportError:
            return False

    def as_admin(self, method, path, **request):
        return self.http.request(
            method, path, headers={"Authorization": f"Bearer {self.secret('admin-token')}"}, **request
        )

    def member(self, name):
        """Make a token for a teammate, and return the environment of their machine."""
        token = self.as_admin("POST", "/v1/tokens", json={"name": name}).json()["token"]
        return {"RUNTEND_URL": self.url, "RUNTEND_TOKEN": token}

    @cached_property
    def redis_url(self):
        return self._own_redis or f"redis://:{self.secret('redis-password')}@127.0.0.1:{self.ports['6379']}/0"

    @cached_property
    def redis(self):
        return open_redis(self.redis_url)

    def counters(self):
        return {name: float(value) for name, value in self.redis.hgetall(keys.METRICS).items()}

    def is_consuming(self, worker):
        return (self.folder / f"{worker}.alive").exists()

    def log_rows(self, name):
        return [json.loads(line) for line in self.running[name].stderr.splitlines()]

    def _service(self, name):
        return self._services[name.partition("-")[0]]

    def _environment(self, name):
        given = self._service(name)["environment"]
        defaults = (re.sub(r"\$\{\w+:-(.*?)}", r"\1", value) for value in given.values())
        environ = self.environ | dict(zip(given, self._here(name, defaults), strict=True))
        if self._own_redis:
            environ["RUNTEND_REDIS_URL"] = self._own_redis
        return environ

    def address_of(self, name):
        """Each API behind the proxy has an address of its own, as its container would."""
        service, _, number = name.partition("-")
        if self._dns and service == "api":
            return f"127.0.0.{1 + int(number or 1)}"
        return "127.0.0.1"

    def _put_the_apis_behind_the_proxy(self):
        require(shutil.which("haproxy"), "haproxy")
        self._dns = Dns(lambda: [self.address_of(name) for name in list(self.running) if name.startswith("api")])
        file = self.folder / "config/haproxy.cfg"
        nameserver = f"nameserver test 127.0.0.1:{self._dns.server_address[1]}"
        text = file.read_text().replace("parse-resolv-conf", nameserver).replace("0.0.0.0", "127.0.0.1")
        file.write_text(text.replace(":8000", f":{self.ports['8000']}"))

    def _here(self, name, words):
        """Volumes become folders, and the network becomes loopback. A path that is not mounted stays out of reach."""
        mounts = [volume.split(":")[:2] for volume in self._service(name)["volumes"]]
        places = {inside: str(self.folder / outside) for outside, inside in mounts}
        places |= {"/tmp/alive": str(self.folder / f"{name}.alive"), "//redis": "//127.0.0.1"}
        places["0.0.0.0"] = self.address_of(name)
        places |= self.ports
        pattern = re.compile("|".join(map(re.escape, places)))
        programs = self._programs | {"redis-server": server_binary()}
        here = [programs.get(word) or pattern.sub(lambda found: places[found[0]], word) for word in words]
        if programs["redis-server"] in here:
            here += ["--bind", "127.0.0.1"]
        return here
