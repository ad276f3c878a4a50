"""The baseline's worker: ours, with one more task that does nothing."""

import os

from celery import shared_task
from runtend.workers.services import worker

NAME = "benchmark.no_op"


@shared_task(name=NAME)
def no_op(event: dict, last: bool) -> None:
    if last:
        os.write(1, b"done\n")


if __name__ == "__main__":
    worker.run("no-op", alive=None)
