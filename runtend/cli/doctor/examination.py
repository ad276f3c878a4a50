"""Runs the checks in their order."""

import logging
import os
import tempfile
import traceback
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from runtend.cli.doctor import machine
from runtend.cli.doctor.adapters import check_adapter
from runtend.cli.doctor.monitor import MonitorChecks
from runtend.cli.doctor.output import check_files, check_filters, uses_tap
from runtend.errors import RuntendError
from runtend.hosts.registry import HOSTS
from runtend.link.processes.inspection import try_sight
from runtend.system.home import Home

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Result:
    name: str
    ok: bool
    words: str


def examine(home: Home) -> Iterator[Result]:
    on_server = bool(os.environ.get("RUNTEND_SECRETS"))  # Only a deployment's own services are given these.
    yield _run("system", machine.describe_system)
    yield _run("logs", partial(machine.find_logs, home, on_server=on_server))

    with tempfile.TemporaryDirectory(prefix="runtend-", ignore_cleanup_errors=True) as scratch:
        monitor = MonitorChecks(home, Path(scratch), on_server=on_server)
        # Each of these needs those before it, so a failure ends the list.
        steps = {
            "settings": monitor.check_settings,
            "monitor": monitor.check_connection,
            "round trip": monitor.check_round_trip,
            "judge": monitor.check_judge,
        }
        for name, step in steps.items():
            result = _run(name, step)
            yield result
            if not result.ok:
                return
    yield _run("destinations", monitor.check_destinations)

    if on_server:
        yield Result("hosts", True, "not checked on the server; run `runtend doctor` where the agents run")
        return
    yield _run("processes", try_sight)
    yield _run("files", check_files)
    yield _run("kept output", partial(machine.describe_kept_output, home, monitor.settings.keep))
    yield _run("stopping", machine.check_stopping)
    yield _run("detaching", machine.check_detaching)
    yield _run("tools", machine.find_tools)
    yield _run("filters", partial(check_filters, home, monitor.settings))
    for host in HOSTS:
        yield _run(host.name, partial(check_adapter, host, monitor.client, with_tap=uses_tap(monitor.settings)))


def _run(name: str, check: Callable[[], str]) -> Result:
    try:
        return Result(name, True, check())
    except (RuntendError, OSError) as error:
        log.debug("the check of %s failed", name, exc_info=True)
        return Result(name, False, str(error))
    except Exception as error:  # On a system that we have never seen, this is what the report is for.
        log.exception("the check of %s crashed", name)
        place = traceback.extract_tb(error.__traceback__)[-1]
        return Result(name, False, f"{error!r} at {Path(place.filename).name}:{place.lineno}")
