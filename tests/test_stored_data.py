"""The first format, with a stream not yet digested and a link's own files. `data/format-1.json` is never made again.

`release/test_home.py` has the rest of what each release stored.
"""

import base64
import json
from pathlib import Path

import pytest

from runtend.hosts.dsh.families import Families
from runtend.link.bridge.saved_watches import SavedWatches
from runtend.link.connection.login import load_login
from runtend.link.sending.spool import left_behind
from runtend.system.home import Home
from tests.release.answers import WORDING, lost

SAMPLE = json.loads((Path(__file__).parent / "data/format-1.json").read_bytes())
ADA = {"Authorization": "Bearer token-of-ada"}


@pytest.fixture
def restored(monitor):
    monitor.now = SAMPLE["now"]
    for command in SAMPLE["redis"]:
        monitor.redis.execute_command(*command)
    monitor.store.check_format()
    return monitor


@pytest.mark.parametrize("path", SAMPLE["answers"])
def test_the_api_answers_as_it_did(restored, path):
    assert lost(SAMPLE["answers"][path], restored.api.get(path, headers=ADA).json(), passing=WORDING) == []


def test_work_carries_on_with_no_message_repeated(restored):
    def pending():
        mail = restored.api.post("/v1/poll", json={"sessions": ["s1"]}, headers=ADA).json()
        return [(message["id"], message["cause"]) for message in mail["messages"]]

    before = pending()
    more = {"type": "output", "watch": SAMPLE["failing"], "source": "stdout", "lines": ["step=900 loss=nan"]}
    restored.api.post(
        "/v1/batches", json={"spool": "new", "events": [more | {"seq": 1, "at": restored.now}]}, headers=ADA
    )
    restored.work()
    assert pending() == [*before, (f"{SAMPLE['undigested']}.1", "disk_full")]


def test_a_links_files_open(tmp_path):
    home = Home(tmp_path)
    for name, content in SAMPLE["files"].items():
        path = Path(name.format(root=home.root, machine=home.machine))
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(base64.b64decode(content))
    assert load_login(home).token == "token-of-ada"
    assert Families(home).parent("child") == "s1"
    (saved,) = SavedWatches(home, "s1").load()
    assert (saved.spec.purpose, saved.job_cursor, saved.log_cursors["/logs/a"].mark) == ("train", 7, b"\xff\n")
    unsent = [
        json.loads(row.body) for spool in left_behind(home.machine / "spool", 1 << 20) for row in spool.next_batch()[0]
    ]
    assert [event["type"] for event in unsent] == ["started", "output", "ended"]
