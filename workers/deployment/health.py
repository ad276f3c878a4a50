"""A container's health check. It runs every few seconds, so each kind of check imports only what it needs."""

import sys
import time
from pathlib import Path

FRESH_S = 30
ANSWER_S = 5


def run(target: str) -> None:
    try:
        if target == "redis":
            _check_redis()
        elif target.startswith("http://"):
            _check_url(target)
        else:
            _check_file(Path(target))
    except Exception as error:
        sys.exit(str(error))


def _check_redis() -> None:
    from runtend.monitor.store import Store
    from runtend.system.home import Home
    from runtend.system.settings_file import load_settings, redis_url

    settings = load_settings(Home.from_environment())
    Store.connect(redis_url(settings)).ping()


def _check_url(url: str) -> None:
    import httpx

    # The service is in this container, so a proxy in the environment does not apply.
    httpx.get(url, timeout=ANSWER_S, follow_redirects=True, trust_env=False).raise_for_status()


def _check_file(path: Path) -> None:
    age_s = time.time() - path.stat().st_mtime
    if age_s > FRESH_S:
        sys.exit(f"no sign of life for {FRESH_S} s")
