"""Damaged append-only files. A real server writes each one, and a real server must then load it."""

import re
from pathlib import Path

import pytest
from runtend.workers.append_only import ends_badly, repair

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
    assert (ends_badly(tmp_path), repair(tmp_path)) == (False, None)
    assert {path.relative_to(tmp_path): path.read_bytes() for path in tmp_path.glob("*/*")} == written


def test_a_value_that_ends_in_zeros_is_noticed_although_redis_would_load_it(tmp_path, data):
    data.write_bytes(data.read_bytes()[:-50] + bytes(50))
    assert ends_badly(tmp_path)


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
