"""Damaged append-only files. A real server writes each one, and a real server must then load it."""

import re
import shutil
from pathlib import Path

import pytest
from runtend.workers.startup.append_only import looks_damaged, repair

from runtend.protocol.lessons import MAX_PROJECT
from tests.support.redis_server import RedisServer

COMMANDS = "appendonlydir/appendonly.aof.1.incr.aof"
ZEROS = bytes(4096)


@pytest.fixture(scope="module")
def written(tmp_path_factory):
    """The files of `a`, then `b1` to `b3` in one transaction, then `c`."""
    folder = tmp_path_factory.mktemp("written")
    with RedisServer(folder) as server:
        redis = server.client()
        redis.config_set("appendfsync", "always")
        redis.set("a", "*1\r\n$4\r\nEXEC\r\n")  # A value that looks like a command.
        redis.eval("for _, key in ipairs({'b1', 'b2', 'b3'}) do redis.call('SET', key, 'of-' .. key) end", 0)
        redis.set("c", "x" * 100)
    return {path.relative_to(folder): path.read_bytes() for path in folder.glob("appendonlydir/*")}


@pytest.fixture
def data(written, tmp_path):
    (tmp_path / "appendonlydir").mkdir()
    for name, content in written.items():
        (tmp_path / name).write_bytes(content)
    return tmp_path / COMMANDS


def keys_in(folder):
    with RedisServer(folder) as server:
        return " ".join(sorted(server.client().keys()))


def blank(data, *words):
    """Zeros in place of each of these words and the line end after it."""
    for word in words:
        data = data.replace(word + b"\r\n", bytes(len(word) + 2))
    return data


@pytest.mark.parametrize(
    ("damage", "kept"),
    [
        pytest.param(lambda data: data + ZEROS, "a b1 b2 b3 c", id="zeros at the end"),
        pytest.param(lambda data: data + b"another file's text\r\n", "a b1 b2 b3 c", id="text at the end"),
        pytest.param(lambda data: data + b"*3\r\n$3\r\nSET\r\n$9999999999\r\n", "a b1 b2 b3 c", id="a huge length"),
        pytest.param(lambda data: data[:-50] + ZEROS, "a b1 b2 b3", id="zeros from within a value"),
        pytest.param(lambda data: data[:-50] + bytes(50), "a b1 b2 b3", id="zeros to the end of a value"),
        pytest.param(lambda data: data[:-50], "a b1 b2 b3", id="cut short"),
        pytest.param(lambda data: data.partition(b"of-b2")[0] + ZEROS, "a", id="zeros from within a transaction"),
        pytest.param(lambda data: blank(data, b"of-b2"), "a c", id="a hole in a transaction"),
        pytest.param(lambda data: blank(data, b"of-b1", b"of-b3"), "a c", id="two holes in a transaction"),
        pytest.param(lambda data: blank(data, b"MULTI"), "a c", id="a hole where a transaction begins"),
        pytest.param(lambda data: bytes(len(data)), "", id="only zeros"),
    ],
)
def test_whole_writes_are_kept_and_so_is_a_copy(tmp_path, data, damage, kept):
    damaged = damage(data.read_bytes())
    data.write_bytes(damaged)
    words = repair(tmp_path)
    copy = Path(re.search(r"is in (.*), which", words)[1])
    assert (copy / COMMANDS).read_bytes() == damaged
    assert len(list(copy.glob("appendonlydir/*"))) == 3
    assert f"{len(damaged) - data.stat().st_size:,} bytes" in words
    assert keys_in(tmp_path) == kept


def test_sound_data_is_left_alone(tmp_path, data, written):
    assert (looks_damaged(tmp_path), repair(tmp_path)) == (False, None)
    assert {path.relative_to(tmp_path): path.read_bytes() for path in tmp_path.glob("*/*")} == written


def test_a_value_that_ends_in_zeros_is_noticed_although_redis_would_load_it(tmp_path, data):
    data.write_bytes(data.read_bytes()[:-50] + bytes(50))
    assert looks_damaged(tmp_path)


@pytest.mark.parametrize("with_snapshot", [False, True])
def test_the_single_file_of_redis_6_is_repaired_too(tmp_path, written, with_snapshot):
    """`loadSingleAppendOnlyFile` in Valkey's src/aof.c reads this form: a snapshot, if any, and then commands."""
    sound = written[Path(COMMANDS)]
    if with_snapshot:
        sound = written[Path("appendonlydir/appendonly.aof.1.base.rdb")] + sound
    (tmp_path / "appendonly.aof").write_bytes(sound + ZEROS)
    assert "the last 4,096 bytes" in repair(tmp_path)
    assert (tmp_path / "appendonly.aof").read_bytes() == sound
    assert keys_in(tmp_path) == "a b1 b2 b3 c"


def test_without_room_for_a_copy_nothing_is_changed(tmp_path, data, monkeypatch):
    def fsync(_):
        raise OSError(28, "No space left on device")

    damaged = data.read_bytes() + ZEROS
    data.write_bytes(damaged)
    monkeypatch.setattr("os.fsync", fsync)
    with pytest.raises(OSError, match="No space"):
        repair(tmp_path)
    assert (data.read_bytes(), list(tmp_path.glob("damaged-*"))) == (damaged, [])


def write(folder, *transactions, timestamps="no"):
    """Each transaction is a dictionary of keys to set."""
    with RedisServer(folder) as server:
        redis = server.client()
        redis.config_set("appendfsync", "always")
        redis.config_set("aof-timestamp-enabled", timestamps)
        for values in transactions:
            with redis.pipeline() as pipeline:
                for key, value in values.items():
                    pipeline.set(key, value)
                pipeline.execute()
    return folder / COMMANDS


@pytest.mark.parametrize("beside", [{}, {"other": "new"}], ids=["alone", "in a transaction"])
def test_a_block_of_zeros_within_a_value_leaves_the_earlier_value(tmp_path, beside):
    data = write(tmp_path, {"state": "earlier"}, {"state": "<" + "x" * 9000} | beside, {"later": "kept"})
    data.write_bytes(data.read_bytes().replace(b"<" + b"x" * len(ZEROS), b"<" + ZEROS))
    assert looks_damaged(tmp_path)
    assert "from among what it stored" in repair(tmp_path)
    with RedisServer(tmp_path) as server:
        assert server.client().mget("state", "other", "later") == ["earlier", None, "kept"]


def test_the_longest_name_that_is_stored_bare_is_no_hole_even_if_it_is_all_zeros(tmp_path):
    write(tmp_path, {"shared": bytes(MAX_PROJECT)})
    assert (looks_damaged(tmp_path), repair(tmp_path)) == (False, None)


def test_zeros_in_the_snapshot_of_a_single_file_are_no_hole(tmp_path):
    with RedisServer(tmp_path) as server:
        redis = server.client()
        redis.config_set("appendfsync", "always")
        redis.config_set("rdbcompression", "no")
        redis.set("zeros", ZEROS * 2)
        redis.save()
    snapshot = (tmp_path / "dump.rdb").read_bytes()
    assert ZEROS in snapshot
    single = tmp_path / "single"
    single.mkdir()
    commands = write(single, {"a": "1"}).read_bytes()
    shutil.rmtree(single / "appendonlydir")
    (single / "appendonly.aof").write_bytes(snapshot + commands)
    assert repair(single) is None


def test_timestamps_between_commands_are_no_damage(tmp_path):
    data = write(tmp_path, {"a": "1"}, {"b1": "1", "b2": "2"}, timestamps="yes")
    stamp = re.match(rb"#TS:\d+\r\n", data.read_bytes())[0]
    # The server writes one before the first command of each second, which may be within a transaction.
    sound = data.read_bytes().replace(b"*3\r\n", stamp + b"*3\r\n")
    data.write_bytes(sound)
    assert repair(tmp_path) is None
    data.write_bytes(sound + ZEROS)
    assert "the last 4,096 bytes" in repair(tmp_path)
    assert keys_in(tmp_path) == "a b1 b2"
