"""Each role imports only what it needs: a local monitor's start is on a job's clock."""

import argparse
import os
import sys
from importlib import import_module
from pathlib import Path

from runtend.errors import RuntendError

from .descriptors import raise_descriptor_limit
from .logs import set_up_logging


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -P -m runtend.workers")
    roles = parser.add_subparsers(dest="role", required=True)
    local = roles.add_parser("local", help="Redis, a worker, the reconciler and the API, for one machine")
    local.add_argument("--port", type=int)
    local.add_argument("--flower", action="store_true")
    local.add_argument("--flower-port", type=int)
    local.add_argument("--background", action="store_true", help="exit when idle")
    worker = roles.add_parser("worker", help="a Celery worker")
    worker.add_argument("--queues", default="digest,judge")
    reconciler = roles.add_parser("reconciler", help="sends again whatever task was lost")
    for role in (worker, reconciler):
        role.add_argument("--alive", type=Path, help="a file to touch every few seconds while all is well")
    for name, port, words in (("api", 8000, "the API and the dashboard"), ("flower", 5555, "Flower, read-only")):
        server = roles.add_parser(name, help=words)
        server.add_argument("--host", default="127.0.0.1")
        server.add_argument("--port", type=int, default=port)
    roles.add_parser("first_start", help="generate the secrets that are missing from $RUNTEND_SECRETS")
    repair = roles.add_parser("repair", help="repair Redis's data in a folder, and then run a command")
    repair.add_argument("folder", type=Path)
    repair.add_argument("command", nargs=argparse.REMAINDER)
    health = roles.add_parser("health", help="exit with 0 if a service is well")
    health.add_argument("target", help="a URL that answers, a file that is fresh, or `redis`")
    options = vars(parser.parse_args())

    name = options.pop("role")
    # Celery obeys these over its app's own settings, and in a developer's shell they are another project's.
    for variable in [variable for variable in os.environ if variable.startswith("CELERY_")]:
        del os.environ[variable]
    set_up_logging(for_a_person=name == "local" and not options["background"])
    raise_descriptor_limit()
    import_module(f"{__package__}.{name}").run(**options)


try:
    main()
except RuntendError as error:
    print(f"runtend: {error}", file=sys.stderr)
    sys.exit(1)
