"""A real Redis, set up as the local monitor sets up its own."""

import subprocess
from contextlib import suppress
from pathlib import Path

from redis import Redis, RedisError
from runtend.workers.local.redis_setup import CONFIG_FILE, server_programs, write_config

from tests.support.waiting import eventually


def server_binary():
    """Return the server that a new home would get. This folder has no note that names another."""
    return server_programs(Path(__file__).parent)[0]


class RedisServer:
    def __init__(self, folder):
        self.folder = folder
        self.url = write_config(folder)
        self._command = [server_binary(), str(folder / CONFIG_FILE)]

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.kill()

    def start(self):
        self._process = subprocess.Popen(self._command, cwd=self.folder, stdout=subprocess.DEVNULL)
        eventually(self._answers)

    def kill(self):
        self._process.kill()
        self._process.wait()

    def client(self):
        return Redis.from_url(self.url, decode_responses=True)

    def _answers(self):
        with suppress(RedisError):
            return self.client().ping()
