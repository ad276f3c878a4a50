"""A master with two replicas, and three Sentinels, on loopback."""

import signal
from contextlib import suppress

from redis import Redis, RedisError
from runtend.workers.local.ports import free_port

from tests.support.deployment import CHECKOUT
from tests.support.machine import Running
from tests.support.redis_server import server_binary
from tests.support.waiting import eventually

NAME = "monitor"
PASSWORD = "of-the@master"
SENTINELS_PASSWORD = "of-the-sentinels"


class Sentinels:
    def __init__(self, folder):
        self._folder = folder
        self._running = {}
        self._servers = [free_port() for _ in range(3)]
        self._sentinels = [free_port() for _ in range(3)]
        hosts = ",".join(f"127.0.0.1:{port}" for port in self._sentinels)
        login = PASSWORD.replace("@", "%40")
        self.url = f"redis+sentinel://:{login}@{hosts}/{NAME}/0?sentinel_password={SENTINELS_PASSWORD}"

    def __enter__(self):
        master, *replicas = self._servers
        server = [(CHECKOUT / "config/redis.conf").read_text(), f"requirepass {PASSWORD}", f"masterauth {PASSWORD}"]
        server += ["min-replicas-to-write 1", "repl-diskless-sync-delay 0"]
        self._configure(master, server)
        for port in replicas:
            self._configure(port, [*server, f"replicaof 127.0.0.1 {master}"])
        eventually(self.is_whole)
        options = [f"monitor {NAME} 127.0.0.1 {master} 2", f"auth-pass {NAME} {PASSWORD}"]
        options += [f"down-after-milliseconds {NAME} 5000", f"failover-timeout {NAME} 5000"]
        for port in self._sentinels:
            self._configure(port, [f"requirepass {SENTINELS_PASSWORD}", *(f"sentinel {one}" for one in options)])
        eventually(lambda: all(self._view(port).get("num-other-sentinels") == 2 for port in self._sentinels))
        return self

    def __exit__(self, *_):
        for running in self._running.values():
            running.kill()

    def master(self):
        """Return the master's port."""
        return eventually(lambda: self._view(self._sentinels[0]).get("port"))

    def fail_over(self, *, in_silence=False):
        """Kill the master, and bring it back once another has taken over. Or freeze it, as a lost network would."""
        eventually(self.is_whole, timeout=90)
        old = self.master()
        if in_silence:
            self._running[old].process.send_signal(signal.SIGSTOP)
        else:
            self._running[old].process.kill()
        eventually(lambda: self.master() != old, timeout=90)
        if not in_silence:
            self._running[old].kill()
            self._start(old)

    def replace_the_live_master(self):
        """Begin a failover, as an admin would, while the master goes on taking writes."""
        eventually(lambda: self.is_whole() and self._view(self._sentinels[-1]).get("num-slaves") == 2, timeout=90)
        eventually(self._has_begun_a_failover)

    def _has_begun_a_failover(self):
        with suppress(RedisError):  # Until that Sentinel has heard from a replica.
            return _client(self._sentinels[-1], SENTINELS_PASSWORD).execute_command("SENTINEL", "FAILOVER", NAME)

    def restart(self, meanwhile):
        """Kill every server, so that the data must come back from their files."""
        master = self.master()
        ports = [master, *(port for port in self._servers if port != master)]
        for port in ports:
            self._running[port].kill()
        meanwhile()
        for port in ports:
            self._start(port)

    def is_whole(self):
        """Return whether both replicas follow a master."""
        with suppress(RedisError):
            states = [_client(port, PASSWORD).info("replication") for port in self._servers]
            return [state.get("master_link_status") for state in states].count("up") == 2
        return False

    def takes_writes_while_replaced(self, port):
        """An old master takes writes until it has lost its replicas, or the Sentinels have given the failover up."""
        has_replicas = _client(port, PASSWORD).info("replication")["connected_slaves"] > 0
        return has_replicas and "failover_in_progress" in self._view(self._sentinels[-1])["flags"]

    def _view(self, port):
        with suppress(RedisError):
            return _client(port, SENTINELS_PASSWORD).sentinel_master(NAME, return_responses=True)
        return {}

    def _configure(self, port, lines):
        folder = self._folder / f"redis-{port}"
        folder.mkdir(parents=True)
        (folder / "redis.conf").write_text("\n".join(["bind 127.0.0.1", f"port {port}", f"dir {folder}", *lines, ""]))
        self._start(port)

    def _start(self, port):
        folder = self._folder / f"redis-{port}"
        command = [server_binary(), str(folder / "redis.conf")]
        if port in self._sentinels:
            command.append("--sentinel")
        self._running[port] = Running(command, folder, "server")


def _client(port, password):
    return Redis.from_url(f"redis://127.0.0.1:{port}", password=password, decode_responses=True, socket_timeout=5)
