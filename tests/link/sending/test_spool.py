import json
import resource
import sqlite3
from types import SimpleNamespace

import pytest

from runtend.errors import RefusedError, UnreachableError
from runtend.link.connection.client import Client
from runtend.link.connection.target import Target
from runtend.link.sending.contact import Contact
from runtend.link.sending.mailbox import Mailbox
from runtend.link.sending.sender import send_batch, send_left_behind
from runtend.link.sending.spool import Spool, left_behind
from runtend.protocol.events import Batch, Ended, Heartbeat, Output, Started

MB = 1024 * 1024


@pytest.fixture
def client(monitor, tmp_path):
    monitor.headers("ada")

    def transport(method, url, headers, body, timeout_s):
        response = monitor.api.request(method, url, headers=headers, content=body)
        return response.status_code, response.content

    return Client(Target("the monitor", lambda: tmp_path, lambda: ("http://testserver", "token-of-ada")), transport)


def output(*lines):
    return Output(watch="w", at=1, source="stdout", lines=list(lines))


def started():
    return Started(watch="w", at=1, session="s")


def status(monitor):
    monitor.work()
    return monitor.api.get("/v1/watches/w", headers=monitor.headers("ada")).json()


def drain(client, spool):
    while not spool.empty:
        send_batch(client, spool)


def test_a_full_spool_trades_its_oldest_output_for_a_counted_gap(monitor, client, tmp_path):
    spool = Spool.create(tmp_path, MB)
    spool.append([started()])
    for number in range(300):
        spool.append([output(*[f"{number:<1999}"] * 15)])
    assert sum(path.stat().st_size for path in tmp_path.glob("*.db*")) < 3 * MB
    drain(client, spool)
    (source,) = status(monitor)["sources"]
    assert source["lines"] * 2000 + source["skipped_bytes"] == 300 * 15 * 2000
    assert status(monitor)["tail"][-1].startswith("299")


def test_one_bad_event_becomes_a_gap_and_blocks_nothing(monitor, client, tmp_path):
    spool = Spool.create(tmp_path, MB)
    too_long = output().model_copy(update={"lines": ["x" * 4999]})
    spool.append([started(), output("before"), too_long, output("after")])
    drain(client, spool)
    assert (status(monitor)["tail"], status(monitor)["skipped_bytes"]) == (["before", "after"], 5000)


def test_a_refused_token_loses_nothing(monitor, client, tmp_path):
    spool = Spool.create(tmp_path, MB)
    spool.append([started()])
    monitor.store.tokens.revoke({info.id for info in monitor.store.tokens.all()})
    with pytest.raises(RefusedError, match="token"):
        send_batch(client, spool)
    assert [json.loads(row.body)["type"] for row in spool.next_batch()[0]] == ["started"]


def test_the_next_link_sends_a_spool_left_behind_but_not_one_in_use(monitor, client, tmp_path):
    spool = Spool.create(tmp_path, MB)
    spool.append([started(), output("last words")])
    assert send_left_behind(client, MB) == 0
    spool.close()
    assert send_left_behind(client, MB) == 1
    assert (status(monitor)["tail"], status(monitor)["outcome"]) == (["last words"], "abandoned")
    assert list(tmp_path.glob("*.db*")) == []


@pytest.mark.parametrize("page", [0, -2, -1], ids=["header", "inside an event", "an event's end"])
def test_a_torn_spool_holds_up_no_other(monitor, client, tmp_path, page):
    torn, whole = Spool.create(tmp_path, MB), Spool.create(tmp_path, MB)
    torn.append([output(*["x" * 1000] * 20)])
    whole.append([started(), output("last words")])
    torn.close()
    whole.close()
    path = tmp_path / f"{torn.id}.db"
    with path.open("r+b") as file:
        file.seek(page * 4096 % path.stat().st_size)
        file.write(bytes(4096))
    assert send_left_behind(client, MB) == 2
    assert status(monitor)["tail"] == ["last words"]
    assert list(tmp_path.iterdir()) == []


def test_a_torn_page_costs_only_its_own_events_and_shows_as_a_gap(monitor, client, tmp_path):
    spool = Spool.create(tmp_path, MB)
    spool.append([started(), *(output(f"line {number} " + "x" * 900) for number in range(40))])
    spool.append([output("last words"), Ended(watch="w", at=1, how="exited", exit_code=3)])
    spool.close()
    path = tmp_path / f"{spool.id}.db"
    with path.open("r+b") as file:
        file.seek(path.read_bytes().index(b"line 20 ") // 4096 * 4096)
        file.write(bytes(4096))
    send_left_behind(client, MB)
    seen = status(monitor)
    assert (seen["tail"][-1], seen["exit_code"], seen["gaps"]) == ("last words", 3, 1)
    assert 34 <= seen["sources"][0]["lines"] < 41


def test_a_torn_spool_still_ends_the_watch_of_its_dead_link(monitor, client, tmp_path):
    spool = Spool.create(tmp_path, MB)
    spool.append([started()])
    send_batch(client, spool)
    spool.append([output("x" * 3000, "x" * 3000)])
    spool.close()
    with (tmp_path / f"{spool.id}.db").open("r+b") as file:
        file.seek(-4096, 2)
        file.write(bytes(4096))
    send_left_behind(client, MB)
    assert status(monitor)["outcome"] == "abandoned"


def test_a_spool_left_behind_outlasts_a_disk_that_takes_no_write(monitor, client, tmp_path):
    spool = Spool.create(tmp_path, MB)
    spool.append([started(), output("last words")])
    spool.close()
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (0, limits[1]))
    try:
        opened = list(left_behind(tmp_path, MB))
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert opened == []
    assert send_left_behind(client, MB) == 1
    assert status(monitor)["tail"] == ["last words"]


def test_a_message_is_handed_on_once_and_taken_back_on_recovery(monitor, client):
    delivered, withdrawn = [], []
    mailbox = Mailbox(client, delivered.append, withdrawn.append)
    job = monitor.watch()
    job.go_nan()
    mailbox.open(job.session.id)
    for _ in range(3):
        mailbox.collect(wait_s=0)
    job.recover()
    mailbox.collect(wait_s=0)
    assert len(delivered) == 1
    assert withdrawn == delivered


def test_a_message_whose_receipt_was_lost_needs_another_and_is_not_handed_on_again(monitor, client):
    delivered = []
    mailbox = Mailbox(client, lambda message: (delivered.append(message), mailbox.note_seen(message.id)), print)
    job = monitor.watch()
    job.go_nan()
    mailbox.open(job.session.id)
    assert mailbox.collect(wait_s=0) == []
    assert mailbox.collect(wait_s=0) == [message.id for message in delivered]
    assert len(delivered) == 1


def test_an_outage_is_told_once_and_so_is_its_end():
    told, clock = [], SimpleNamespace(now=1)
    contact = Contact(told.append, lambda: clock.now)
    contact.failed(UnreachableError("a blip"))
    contact.worked()
    assert told == []
    for clock.now in range(100, 700, 5):
        assert contact.failed(UnreachableError("refused")) <= 5
    contact.worked()
    assert len(told) == 2


def test_workers_that_stop_reading_are_told_of_once_by_the_link(monitor):
    told = []
    contact, job = Contact(told.append), monitor.watch()
    for workers_up in (False, True):
        monitor.workers_up = workers_up
        for _ in range(12):
            monitor.advance(5)
            beat = Heartbeat(watch=job.id, at=monitor.now, seq=monitor.number())
            contact.heard_of_lag(monitor.ingest("ada", Batch(spool="x", events=[beat])).behind_s)
    assert ["not reading" in text for text in told] == [True, False]


def test_on_a_full_disk_output_becomes_a_gap_and_the_rest_waits(tmp_path):
    spool = Spool.create(tmp_path, 1 << 20)
    spool._db.execute("PRAGMA max_page_count = 1")
    started = Started(at=1, watch="w", session="s")
    for events in ([started], []):
        with pytest.raises(sqlite3.OperationalError, match="full"):
            spool.append([*events, Output(at=2, watch="w", source="out", lines=["x" * 3999] * 5)])
    assert spool.empty

    spool._db.execute("PRAGMA max_page_count = 1000")
    spool.append([Output(at=3, watch="w", source="out", lines=["room again"])])
    sent = [json.loads(row.body) for row in spool.next_batch()[0]]
    assert [(event["type"], event.get("bytes")) for event in sent] == [
        ("started", None),
        ("gap", 40_000),
        ("output", None),
    ]


@pytest.mark.parametrize("step", ["abandon_watches", "next_batch"])
def test_a_spool_that_fails_is_kept_and_holds_up_no_other(monitor, client, tmp_path, monkeypatch, step):
    failing, whole = Spool.create(tmp_path, MB), Spool.create(tmp_path, MB)
    failing.append([output("later")])
    failing.close()
    whole.append([started(), output("last words")])
    whole.close()
    works = getattr(Spool, step)

    def fail(spool):
        if spool.id == failing.id:
            raise sqlite3.OperationalError("disk I/O error")
        return works(spool)

    monkeypatch.setattr(Spool, step, fail)
    send_left_behind(client, MB)
    assert status(monitor)["tail"] == ["last words"]
    assert [path.stem for path in tmp_path.glob("*.db")] == [failing.id]
