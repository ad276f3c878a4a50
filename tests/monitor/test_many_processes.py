"""What must hold when requests come together, or to different API processes."""

import asyncio
import threading

import pytest
from fastapi.testclient import TestClient
from redis import ConnectionError as RedisDown

from runtend.detect.jobs.history.baselines import Baseline, Run
from runtend.monitor.api.app import create_app
from runtend.monitor.api.context import Monitor
from runtend.monitor.api.group_commit import GroupCommit
from runtend.monitor.store import Store, StoreError, is_outage, keys
from runtend.monitor.store.limits import DIGEST_BYTES, ENTRY_BYTES
from runtend.monitor.store.watches import baselines
from runtend.protocol.events import Batch, Output, Started
from tests.support.redis_server import RedisServer
from tests.support.waiting import eventually


def started(watch):
    return Batch(spool=watch, events=[Started(seq=1, at=1, watch=watch, session="s")])


def store_together(monitor, *batches):
    async def store():
        group = GroupCommit(monitor.store)
        return await asyncio.gather(*(group.store(*batch) for batch in batches), return_exceptions=True)

    return asyncio.run(store())


def test_a_token_has_one_limit_however_many_api_processes_it_reaches(monitor):
    monitor.configure(limits={"kb_per_s": 128})
    apis = [
        TestClient(create_app(Monitor(monitor.store, lambda: monitor.settings, monitor.context.home))) for _ in "123"
    ]
    body = {"spool": "s", "events": [], "padding": "x" * 700_000}  # Over half of the burst.
    answers = [api.post("/v1/batches", json=body, headers=monitor.headers("ada")) for api in apis * 2]
    assert [answer.status_code for answer in answers] == [200, 200, 200, 200, 429, 429]
    assert apis[2].post("/v1/batches", json=body, headers=monitor.headers("bob")).status_code == 200


def test_batches_that_are_stored_together_each_get_their_own_answer(monitor):
    for user in ("ada", "bob"):
        monitor.headers(user)
    monitor.redis.set(keys.WATCH + "ada/damaged", "not a hash")
    senders = {"one": "token-of-ada", "stranger": "guess", "damaged": "token-of-ada", "two": "token-of-bob"}
    one, stranger, damaged, two = store_together(monitor, *((token, started(name)) for name, token in senders.items()))
    assert (one[0], stranger, two[0]) == ("ada", None, "bob")
    assert isinstance(damaged, Exception)
    assert set(monitor.redis.zrange(keys.DIRTY, 0, -1)) == {"ada/one", "bob/two"}


def test_an_outage_answers_every_batch_that_waits(monitor, monkeypatch):
    def fail(_):
        raise RedisDown

    monkeypatch.setattr(monitor.store.tokens, "find_each", fail)
    answers = store_together(monitor, *(("token", started(f"w{number}")) for number in range(250)))
    assert {type(answer) for answer in answers} == {RedisDown}


@pytest.mark.parametrize("width", [10, ENTRY_BYTES // 20])
def test_a_batch_that_is_sent_again_with_more_in_it_adds_only_that_and_in_order(monitor, width):
    lines = [f"{number} \u2028".ljust(width, "x") for number in range(60)]
    events = [*started("w").events]
    events += [Output(seq=seq, at=1, watch="w", source="out", lines=[line]) for seq, line in enumerate(lines, 2)]
    for count in (25, 61):
        monitor.ingest("ada", Batch(spool="w", events=events[:count]))
    assert [Output.model_validate_json(event).lines[0] for event in monitor.claim().events[1:]] == lines


def test_two_runs_that_end_at_the_same_moment_are_both_in_the_baseline(monitor, monkeypatch):
    def add(watch):
        monitor.store.baselines.add("ada", "job", Baseline([Run(watch, "s", 1, 60, 5, 0, {})], [], []))

    def load_while_another_adds(stored):
        monkeypatch.undo()
        add("other")
        return baselines._load(stored)

    monkeypatch.setattr(baselines, "_load", load_while_another_adds)
    add("ours")
    assert [run.watch for run in monitor.store.baselines.get("ada", "job").runs] == ["other", "ours"]


def test_every_poll_looks_again_once_the_subscription_is_back(tmp_path):
    with RedisServer(tmp_path) as server:
        changes, stop = [], threading.Event()
        listen = Store.connect(server.url).outbox.listen
        threading.Thread(target=listen, args=(lambda *change: changes.append(change), stop), daemon=True).start()
        eventually(lambda: changes)
        server.kill()
        server.start()
        eventually(lambda: len(changes) > 1)
        stop.set()
        assert set(changes) == {("", "")}


def test_a_large_backlog_is_claimed_in_parts(monitor):
    monitor.workers_up, job = False, monitor.watch()
    for _ in range(20):
        job.log(*["x" * 1000] * 30)
    (lease,) = [lease for lease in monitor.store.streams.claim() if lease.ref == job.ref]
    assert not lease.caught_up
    assert DIGEST_BYTES <= sum(map(len, lease.events)) + len(lease.events) < DIGEST_BYTES + ENTRY_BYTES + 100


def test_a_redis_that_refuses_writes_is_an_outage_and_no_damaged_record(tmp_path):
    with RedisServer(tmp_path) as server:
        store = Store.connect(server.url)
        store.streams.ingest([("ada", started("w"))])
        server.client().zadd(keys.DIRTY, {"ada/w": 1})
        server.client().config_set("min-replicas-to-write", 1)
        with pytest.raises(StoreError) as refusal:
            store.streams.claim()
        assert is_outage(refusal.value)
