"""A container's health check."""

import sys
import time
from pathlib import Path
from urllib.request import ProxyHandler, build_opener

FRESH_S = 30


def run(target: str) -> None:
    try:
        if target == "redis":
            _ping_redis()
        elif target.startswith("http://"):
            build_opener(ProxyHandler({})).open(target, timeout=5).close()
        elif time.time() - Path(target).stat().st_mtime > FRESH_S:
            sys.exit(f"no sign of life for {FRESH_S} s")
    except Exception as error:
        sys.exit(str(error))


def _ping_redis() -> None:
    from runtend.monitor.store import Store
    from runtend.system.home import Home
    from runtend.system.settings_file import load_settings, redis_url

    Store.connect(redis_url(load_settings(Home.from_environment()))).ping()
