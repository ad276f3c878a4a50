import pytest

from runtend.monitor.store import limits, lua
from runtend.protocol.lessons import Lesson

OBSTACLES = {
    "file": "FileNotFoundError: [Errno 2] No such file or directory: '/home/ada/run-17/vocab.json'",
    "port": "Error: listen EADDRINUSE: address already in use :::3000",
    "cuda": "RuntimeError: CUDA out of memory. Tried to allocate 512.00 MiB",
    "chinese": "错误：无法连接到数据库服务器",
    "disk": "写入失败：磁盘空间不足",
}


@pytest.fixture
def lessons(monitor):
    made = [Lesson(id=name, obstacle=text, evidence="", at=at) for at, (name, text) in enumerate(OBSTACLES.items())]
    monitor.store.lessons.add("ada", made)
    return monitor.store.lessons


@pytest.mark.parametrize(
    ("query", "found"),
    [
        ("FileNotFoundError: [Errno 2] No such file or directory: 'C:\\work\\9\\vocab.json'", ["file"]),
        ("address already in use :::8080", ["port"]),
        ("Allocating ran out of MEMORY", ["cuda"]),
        ("数据库连接", ["chinese"]),
        ('kubernetes OR "NEAR(* -', []),
        ("???", []),
    ],
)
def test_a_lesson_is_found_again(lessons, query, found):
    assert [lesson.id for lesson in lessons.search("ada", query, 5)] == found


def test_search_follows_what_is_forgotten_and_the_cap_drops_the_oldest(monitor, monkeypatch, request):
    monkeypatch.setattr(limits, "MAX_LESSONS", 4)
    lua._source.cache_clear()
    request.addfinalizer(lua._source.cache_clear)
    lessons = request.getfixturevalue("lessons")
    assert [lesson.id for lesson in lessons.newest("ada")] == ["disk", "chinese", "cuda", "port"]
    assert lessons.search("ada", "cuda", 5)
    lessons.forget("ada", ["cuda"])
    assert lessons.search("ada", "cuda", 5) == []
