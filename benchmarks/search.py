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


def median_ms(work: Callable[[str], object], queries: list[str]) -> tuple[float, float]:
    times = []
    for query in queries:
        began = time.perf_counter()
        work(query)
        times.append((time.perf_counter() - began) * 1000)
    return statistics.median(times), max(times)


def main() -> None:
    chance = random.Random(1)
    names = ["".join(chance.choices("abcdefghiklmnoprstu", k=7)) for _ in range(4000)]
    errors = [chance.choice(ERRORS).format(*chance.sample(names, 2)) for _ in range(MAX_LESSONS)]
    lessons = [
        Lesson(
            id=str(at), obstacle=error, steps=[f"pip install {chance.choice(names)}"], evidence="make succeeded", at=at
        )
        for at, error in enumerate(errors)
    ]
    with tempfile.TemporaryDirectory() as folder, RedisServer(Path(folder)) as redis:
        store = Store.connect(redis.url).lessons
        store.add("ada", lessons)
        queries = chance.sample(errors, 100)
        first, _ = median_ms(lambda query: store.search("ada", query, 5), queries[:1])
        median, worst = median_ms(lambda query: store.search("ada", query, 5), queries)
        scan, _ = median_ms(
            lambda query: [lesson for lesson in store.newest("ada") if query in lesson.obstacle], queries[:5]
        )
        right = sum(store.search("ada", query, 5)[0].obstacle == query for query in queries)
    print(
        f"search of {MAX_LESSONS:,} lessons: median {median:.0f} ms, worst {worst:.0f} ms; a scan takes {scan:.0f} ms"
    )
    print(f"the first, which builds the index: {first:.0f} ms; the lesson itself came first for {right}%")


if __name__ == "__main__":
    guarded(main)
