"""Searching 10,000 lessons, against scanning them all for the query's words."""

import random
import statistics
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from benchmarks.guard import guarded
from runtend.monitor.store import Store
from runtend.protocol.lessons import MAX_LESSONS, Lesson
from tests.support.redis_server import RedisServer

ERRORS = [
    "ModuleNotFoundError: No module named '{0}'",
    "FileNotFoundError: [Errno 2] No such file or directory: '/srv/{0}/{1}.json'",
    "error: cannot find symbol {0} in class {1}",
    "AssertionError: expected {0} to equal {1}",
    "错误：无法连接到 {0} 数据库服务器",
]


def times_ms(work: Callable[[str], object], queries: list[str]) -> list[float]:
    times = []
    for query in queries:
        began = time.perf_counter()
        work(query)
        times.append((time.perf_counter() - began) * 1000)
    return times


def made_up_lessons(chance: random.Random) -> list[Lesson]:
    names = ["".join(chance.choices("abcdefghiklmnoprstu", k=7)) for _ in range(4000)]
    errors = [chance.choice(ERRORS).format(*chance.sample(names, 2)) for _ in range(MAX_LESSONS)]
    lessons = []
    for number, error in enumerate(errors):
        step = f"pip install {chance.choice(names)}"
        lessons.append(Lesson(id=str(number), obstacle=error, steps=[step], evidence="make succeeded", at=number))
    return lessons


def main() -> None:
    chance = random.Random(1)
    lessons = made_up_lessons(chance)
    queries = [lesson.obstacle for lesson in chance.sample(lessons, 100)]
    with tempfile.TemporaryDirectory() as folder, RedisServer(Path(folder)) as redis:
        store = Store.connect(redis.url).lessons
        store.add("ada", lessons)

        def search(query: str) -> list[Lesson]:
            return store.search("ada", query, 5)

        def scan(query: str) -> list[Lesson]:
            return [lesson for lesson in store.newest("ada") if query in lesson.obstacle]

        (first_ms,) = times_ms(search, queries[:1])
        searches = times_ms(search, queries)
        scans = times_ms(scan, queries[:5])
        right = [query for query in queries if search(query)[0].obstacle == query]
    print(
        f"search of {MAX_LESSONS:,} lessons: median {statistics.median(searches):.0f} ms, "
        f"worst {max(searches):.0f} ms; a scan takes {statistics.median(scans):.0f} ms"
    )
    print(f"the first, which builds the index: {first_ms:.0f} ms; the lesson itself came first for {len(right)}%")


if __name__ == "__main__":
    guarded(main)
