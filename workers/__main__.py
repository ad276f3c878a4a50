"""Runs one of the monitor's processes. Each imports only what it needs, since a job may be waiting for it to start."""

import argparse
import os
import sys
from importlib import import_module
from pathlib import Path

from runtend.errors import RuntendError

from .startup.descriptors import raise_descriptor_limit
from .startup.logs import log_as_json, log_for_the_local_monitor

# For each role, the module whose `run` takes the role's options.
ROLES = {
    "local": ".local.stack",
    "api": ".services.api",
    "worker": ".services.worker",
    "reconciler": ".services.reconciler",
    "flower": ".services.flower",
    "first_start": ".deployment.first_start",
    "repair": ".deployment.repair",
    "health": ".deployment.health",
}
ALIVE_HELP = "a file to touch every few seconds while all is well"


def main() -> None:
    options = vars(_parser().parse_args())
    role = options.pop("role")

    _drop_celery_variables()
    if role == "local":
        log_for_the_local_monitor(background=options["background"])
    else:
        log_as_json()
    raise_descriptor_limit()

    import_module(ROLES[role], __package__).run(**options)


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="python -P -m runtend.workers")
    roles = parser.add_subparsers(dest="role", required=True)

    local = roles.add_parser("local", help="Redis, a worker, the reconciler and the API, for one machine")
    local.add_argument("--port", type=int)
    local.add_argument("--flower", action="store_true")
    local.add_argument("--flower-port", type=int)
    local.add_argument("--background", action="store_true", help="exit when idle")

    worker = roles.add_parser("worker", help="a Celery worker")
    worker.add_argument("--queues", default="digest,judge")
    worker.add_argument("--alive", type=Path, help=ALIVE_HELP)

    reconciler = roles.add_parser("reconciler", help="sends again whatever task was lost")
    reconciler.add_argument("--alive", type=Path, help=ALIVE_HELP)

    api = roles.add_parser("api", help="the API and the dashboard")
    api.add_argument("--host", default="127.0.0.1")
    api.add_argument("--port", type=int, default=8000)

    flower = roles.add_parser("flower", help="Flower, read-only")
    flower.add_argument("--host", default="127.0.0.1")
    flower.add_argument("--port", type=int, default=5555)

    roles.add_parser("first_start", help="generate the secrets that are missing from $RUNTEND_SECRETS")

    repair = roles.add_parser("repair", help="repair Redis's data in a folder, and then run a command")
    repair.add_argument("folder", type=Path)
    repair.add_argument("command", nargs=argparse.REMAINDER)

    health = roles.add_parser("health", help="exit with 0 if a service is well")
    health.add_argument("target", help="a URL that answers, a file that is fresh, or `redis`")
    return parser


def _drop_celery_variables() -> None:
    """Celery obeys these over its app's own settings, and in a developer's shell they belong to another project."""
    for variable in list(os.environ):
        if variable.startswith("CELERY_"):
            del os.environ[variable]


try:
    main()
except RuntendError as error:
    print(f"runtend: {error}", file=sys.stderr)
    sys.exit(1)
