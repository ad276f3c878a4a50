import subprocess
from contextlib import suppress

from redis import Redis, RedisError
from runtend.workers import embedded_redis

from tests.support.waiting import eventually


class RedisServer:
    def __init__(self, folder):
        self.folder = folder
        self._prepared = embedded_redis.prepare(folder)
        self.url = self._prepared.url

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.kill()

    def start(self):
        self._process = subprocess.Popen(self._prepared.command, cwd=self.folder, stdout=subprocess.DEVNULL)
        eventually(self._answers)

    def kill(self):
        self._process.kill()
        self._process.wait()

    def client(self):
        return Redis.from_url(self.url, decode_responses=True)

    def _answers(self):
        with suppress(RedisError):
            return self.client().ping()
