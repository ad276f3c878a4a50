"""Real workers on a real Redis, with every task delivered twice."""

import json
import time
from collections import Counter

from runtend.link.connection.local import monitor_command
from runtend.monitor.store import Store, keys
from runtend.monitor.store.connection.dispatch import make_celery
from runtend.protocol.events import Batch, Output, SessionOpened, Started
from tests.support.machine import python
from tests.support.redis_server import RedisServer
from tests.support.waiting import eventually

# The workers' own follow-ups are doubled too, with redelivery on top: the countdown outlasts the timeout.
DOUBLING_WORKER = """
from runtend.monitor.store.connection import dispatch
send, make = dispatch.CeleryDispatcher._send, dispatch.make_celery
dispatch.CeleryDispatcher._send = lambda *arguments: [send(*arguments) for _ in range(2)]
def make_celery(url):
    app = make(url)
    app.conf.broker_transport_options = {"visibility_timeout": 1, "unacked_restore_interval": 0.5}
    return app
dispatch.make_celery = make_celery
from runtend.workers.services.worker import run
run("digest,judge", alive=None)
"""


def test_three_workers_and_doubled_tasks_commit_each_check_once(machine, tmp_path):
    machine.configure("record_path = 'checks.jsonl'\n[watch]\nfirst_check_s = 3")
    with RedisServer(tmp_path) as server:
        for _ in range(3):
            machine.spawn(python(DOUBLING_WORKER), env={"RUNTEND_REDIS_URL": server.url, "C_FORCE_ROOT": "1"})
        eventually(lambda: len(make_celery(server.url).control.ping(timeout=0.5, limit=3)) == 3)
        store, now = Store.connect(server.url), time.time()
        names = [f"w{number}" for number in range(12)]
        events = [SessionOpened(at=now, session="s", host="test", mode="act")]
        for number, name in enumerate(names):
            lines = ["loss=nan" if number % 2 else "loss=1.5"] * 3
            events += [Started(at=now, watch=name, session="s"), Output(at=now, watch=name, source="out", lines=lines)]
        numbered = [event.model_copy(update={"seq": seq}) for seq, event in enumerate(events, 1)]
        store.streams.ingest([("ada", Batch(spool="one", events=numbered))])
        store.dispatcher.digest()

        eventually(lambda: all(store.records.checks("ada", name) for name in names))
        eventually(lambda: (machine.home / "checks.jsonl").read_text().count("\n") >= len(names))
        rows = [json.loads(line) for line in (machine.home / "checks.jsonl").read_text().splitlines()]
        assert Counter(row["watch"] for row in rows) == Counter(names)
        assert server.client().zcard(keys.DUE) == len(names)
        eventually(lambda: not server.client().zcard(keys.DIRTY))
        assert Counter(message.watch for message in store.records.pending("ada", "s")) == Counter(names[1::2])


def test_a_worker_waits_quietly_for_room_in_a_full_redis(machine, tmp_path):
    with RedisServer(tmp_path) as server:
        redis = server.client()
        redis.config_set("maxmemory", 1)
        worker = machine.spawn(monitor_command("worker"), env={"RUNTEND_REDIS_URL": server.url, "C_FORCE_ROOT": "1"})
        worker.expect("Redis is full")
        said, connections = worker.stderr, redis.info()["total_connections_received"]
        eventually(lambda: redis.info("commandstats").get("cmdstat_hincrby", {}).get("rejected_calls", 0) >= 2)
        assert worker.stderr == said
        assert redis.info()["total_connections_received"] <= connections + 1
        redis.config_set("maxmemory", 0)
        eventually(lambda: make_celery(server.url).control.ping(timeout=0.5, limit=1))
