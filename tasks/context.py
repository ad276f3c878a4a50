"""What a task works with."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache

from runtend.core.settings import Settings
from runtend.home import Home
from runtend.settings import LiveSettings, redis_url
from runtend.store import Store


@dataclass(frozen=True)
class Context:
    store: Store
    settings: Callable[[], Settings]
    home: Home


@cache
def worker_context() -> Context:
    home = Home.from_environment()
    settings = LiveSettings(home)
    return Context(Store.connect(redis_url(settings())), settings, home)
