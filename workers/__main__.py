import argparse
import logging
import sys

from runtend.errors import RuntendError


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -P -m runtend.workers")
    roles = parser.add_subparsers(dest="role", required=True)
    local = roles.add_parser("local", help="Redis, a worker, the reconciler and the API, for one machine")
    local.add_argument("--port", type=int)
    local.add_argument("--background", action="store_true", help="exit when idle")
    worker = roles.add_parser("worker", help="a Celery worker")
    worker.add_argument("--queues", default="digest,judge")
    worker.add_argument("--tied", action="store_true", help="end the local monitor when standard input closes")
    options = parser.parse_args()

    logging.basicConfig(level=logging.WARNING, format="%(asctime)s %(levelname)s %(name)s: %(message)s")
    # Each role imports only what it needs: a local monitor's start is on a job's clock.
    if options.role == "local":
        from .local import run_local

        run_local(options.port, background=options.background)
    else:
        from .worker import run_worker

        run_worker(options.queues, tied=options.tied)


try:
    main()
except RuntendError as error:
    print(f"runtend: {error}", file=sys.stderr)
    sys.exit(1)
