"""A deployment with a mock judge, and what can be read of its cost."""

import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import psutil

from tests.support.deployment import Deployment
from tests.support.judge_server import JudgeServer
from tests.support.release import Installed
from tests.support.waiting import eventually

SERVICES = ("api", "digest", "judge", "reconciler")


@contextmanager
def monitor(
    judge_s: float | None, *more: str, settings: str = "", build: Installed | None = None
) -> Iterator[tuple[Deployment, JudgeServer]]:
    """Run the services of a build, or else of this checkout, and any `more`.

    The judge takes `judge_s` to answer, and with None it is not configured.
    """
    with tempfile.TemporaryDirectory() as folder, JudgeServer() as judge:
        judge.says("continue", next_check_s=60)
        answer = judge.reply

        def answer_slowly(*request: object) -> None:
            time.sleep(judge_s)
            answer(*request)

        judge.reply = answer_slowly
        if judge_s is not None:
            settings += "\n" + judge.unlimited_settings()
        if build:
            deployment = Deployment(Path(folder), settings, build.python, checkout=build.checkout)
        else:
            deployment = Deployment(Path(folder), settings)
        with deployment:
            deployment.up(*SERVICES, *more)
            workers = [name for name in deployment.running if name.startswith(("digest", "judge"))]
            eventually(lambda: all(map(deployment.is_consuming, workers)))
            yield deployment, judge


def cpu_seconds(deployment: Deployment) -> dict[str, float]:
    used = {}
    for name, service in deployment.running.items():
        times = psutil.Process(service.process.pid).cpu_times()
        used[name] = times.user + times.system
    return used
