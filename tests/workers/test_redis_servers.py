"""Which server gets the local monitor's data, and which servers at `redis_url` are accepted."""

import logging
import threading
from contextlib import contextmanager

import pytest
from redis import Redis, ResponseError
from runtend.workers.local import redis_setup
from runtend.workers.local.redis_process import RedisProcess
from runtend.workers.startup.connect import connect

from runtend.errors import RuntendError
from runtend.system.logs import Repeats
from tests.support.redis_server import RedisServer, server_binary

# An empty snapshot in Redis 8.8's format, which Valkey refuses. A checksum of zeros is not checked.
REDIS_8_SNAPSHOT = b"REDIS0014\xff" + bytes(8)
# It stands in for Redis 8.8, since it loads such a snapshot.
REDIS_8 = f'exec {server_binary()} "$@" --rdb-version-check relaxed'
# It exits over a setting that it does not know, as Redis 6.2 does.
REDIS_6 = """/usr/bin/grep appenddirname "$1" && echo 'Bad directive or wrong number of arguments' && exit 1"""
# Redis 6 keeps all its data in one file of commands.
REDIS_6_DATA = b"*2\r\n$6\r\nSELECT\r\n$1\r\n0\r\n*3\r\n$3\r\nSET\r\n$6\r\nlesson\r\n$4\r\nkept\r\n"


def write_data(folder):
    """Leave a lesson in a folder as the first release would, with no note of which server it ran."""
    with RedisServer(folder) as server:
        server.client().config_set("appendfsync", "always")
        server.client().set("lesson", "kept")


def write_redis_8_data(folder):
    write_data(folder)
    (snapshot,) = folder.glob("appendonlydir/*.base.rdb")
    snapshot.write_bytes(REDIS_8_SNAPSHOT)


def data_in(folder):
    return {path: path.read_bytes() for path in folder.glob("appendonlydir/*")}


@contextmanager
def running(folder):
    process = RedisProcess(folder, folder / "monitor.log", tell_of_repair=pytest.fail)
    try:
        process.wait_until_up(threading.Event())
        yield Redis.from_url(process.url, decode_responses=True)
    finally:
        process.child.stop(grace_s=8)


def lesson_in(folder):
    with running(folder) as redis:
        return redis.get("lesson")


def noted_server(folder):
    return (folder / redis_setup.SERVER_NOTE).read_text()


@pytest.fixture
def put_on_path(tmp_path, monkeypatch):
    def install(script):
        program = tmp_path / "bin/redis-server"
        program.parent.mkdir()
        program.write_text(f"#!/bin/sh\n{script}\n")
        program.chmod(0o755)
        monkeypatch.setenv("PATH", str(program.parent))
        return str(program)

    return install


@pytest.mark.slow
@pytest.mark.parametrize("script", [REDIS_6, REDIS_8], ids=["6.2", "8.8"])
def test_installing_a_redis_does_not_take_the_data_from_its_server(tmp_path, put_on_path, script):
    write_data(tmp_path)
    put_on_path(script)
    assert lesson_in(tmp_path) == "kept"
    assert noted_server(tmp_path).endswith("valkey-server")


@pytest.mark.slow
def test_the_bundled_server_opens_what_redis_6_wrote(tmp_path):
    (tmp_path / "appendonly.aof").write_bytes(REDIS_6_DATA)
    assert lesson_in(tmp_path) == "kept"


@pytest.mark.slow
def test_data_that_the_bundled_server_refuses_goes_to_the_one_on_path(tmp_path, put_on_path):
    write_redis_8_data(tmp_path)
    program = put_on_path(REDIS_8)
    assert lesson_in(tmp_path) == "kept"
    assert noted_server(tmp_path) == program


@pytest.mark.slow
def test_a_server_is_found_again_from_a_shell_with_another_path(tmp_path, put_on_path, monkeypatch):
    write_redis_8_data(tmp_path)
    put_on_path(REDIS_8)
    lesson_in(tmp_path)
    monkeypatch.setenv("PATH", "")
    assert lesson_in(tmp_path) == "kept"


@pytest.mark.slow
def test_the_server_that_the_user_names_goes_first(tmp_path, put_on_path):
    program = put_on_path(REDIS_8)
    (tmp_path / redis_setup.SERVER_NOTE).write_text(f"{program}\n")
    lesson_in(tmp_path)
    assert noted_server(tmp_path) == program


@pytest.mark.slow
def test_data_that_an_old_redis_hid_comes_back(tmp_path, put_on_path, caplog):
    write_data(tmp_path)
    (tmp_path / "appendonly.aof").write_bytes(REDIS_6_DATA.replace(b"kept", b"late"))
    put_on_path(REDIS_6)
    assert lesson_in(tmp_path) == "kept"
    assert "appendonly.aof is left unused" in caplog.text


@pytest.mark.slow
def test_when_no_server_opens_the_data_each_is_quoted_and_nothing_is_changed(tmp_path, put_on_path):
    write_redis_8_data(tmp_path)
    before = data_in(tmp_path)
    put_on_path(REDIS_6)
    with pytest.raises(
        RuntendError, match=r"valkey-server exited.*RDB format version 14.*redis-server exited.*Bad dir"
    ):
        lesson_in(tmp_path)
    assert data_in(tmp_path) == before


def test_with_no_server_at_all_the_error_says_what_to_install(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", "")
    monkeypatch.setattr(redis_setup, "find_spec", lambda _: None)
    with pytest.raises(RuntendError, match="install Valkey or Redis 7"):
        lesson_in(tmp_path)


@pytest.mark.slow
def test_a_command_says_why_the_monitor_cannot_start_and_works_once_that_is_mended(machine):
    write_redis_8_data(machine.local.folder)
    done = machine.call("status", env={"PATH": ""})
    assert done.returncode == 1
    assert "Valkey cannot read what Redis 7.4 or later wrote" in done.stderr
    assert "Traceback" in machine.local.log_file.read_text()
    (machine.local.folder / "appendonlydir").rename(machine.folder / "kept")
    assert machine.status()["watches"] == []


def test_a_server_at_redis_url_that_is_too_old_is_refused(shared_redis, monkeypatch):
    def refuse(_):
        raise ResponseError("unknown command `HELLO`, with args beginning with: `3`, ")

    monkeypatch.setattr(Redis, "info", lambda *_: {"redis_version": "6.0.16"})
    with pytest.raises(RuntendError, match=r"is Redis 6\.0; runtend needs Redis 6\.2"):
        connect(shared_redis.url, threading.Event())
    monkeypatch.setattr(Redis, "ping", refuse)
    with pytest.raises(RuntendError, match=r"older than Redis 6; runtend needs Redis 6\.2"):
        connect(shared_redis.url, threading.Event())


def test_a_warning_that_repeats_through_an_outage_is_logged_once_a_minute():
    repeats = Repeats()

    def passes(text, at, level=logging.WARNING):
        return repeats.filter(logging.makeLogRecord({"msg": text, "created": 1000 + at, "levelno": level}))

    assert [second for second in range(130) if passes("Redis is full", second)] == [0, 60, 120]
    assert passes("something else", 130)
    assert all(passes("made a message", 130, logging.INFO) for _ in range(2))
