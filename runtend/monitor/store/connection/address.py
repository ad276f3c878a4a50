"""What `redis_url` means to each of the two clients: one server, or the master that Sentinels name."""

import ssl
from dataclasses import dataclass
from typing import Any
from urllib.parse import unquote, urlsplit

from redis import BlockingConnectionPool, Redis, Sentinel
from redis.connection import parse_url

from runtend.errors import SettingsError

SENTINEL_PORT = 26379
_TIMEOUTS = {"socket_timeout": 5, "socket_connect_timeout": 2, "socket_keepalive": True}
_OPTIONS = {"decode_responses": True, "max_connections": 200, **_TIMEOUTS}
# A worker waits for tasks with no timeout. It leaves a server that has gone silent after two of these intervals.
_BROKER = {"health_check_interval": 5, **_TIMEOUTS}
_FORM = "redis+sentinel://:PASSWORD@HOST:PORT,HOST:PORT/MASTER_NAME/0"


@dataclass(frozen=True)
class _Sentinels:
    places: list[tuple[str, int]]
    master_name: str
    login: str  # The master's, as it stands in the URL, with its `@`.
    master: dict[str, Any]  # How to speak to the master: its login and database.
    tls: dict[str, Any]
    password: str | None  # The Sentinels' own.

    @property
    def options(self) -> dict[str, Any]:
        """With no retries, so that the next Sentinel is asked."""
        return {"password": self.password, "retry": None, **_TIMEOUTS, **self.tls, "ssl": bool(self.tls)}


def has_sentinels(url: str) -> bool:
    return url.partition("://")[0].endswith("+sentinel")


def _sentinels(url: str) -> _Sentinels:
    try:
        scheme, _, rest = url.partition("://")
        address, _, path = rest.partition("/")
        login, at, hosts = address.rpartition("@")
        name, _, database = (parts := urlsplit(f"/{path}")).path.strip("/").partition("/")
        places = [
            (host.hostname or "", host.port or SENTINEL_PORT)
            for host in (urlsplit(f"//{one}") for one in hosts.split(","))
        ]
        master = parse_url(f"redis://{login}{at}master/{int(database or 0)}?{parts.query}")  # type: ignore[no-untyped-call]
    except ValueError:
        raise SettingsError(f"redis_url must look like {_FORM}") from None
    if not name or name.isdecimal() or not all(host for host, _ in places):
        raise SettingsError(f"redis_url must name each Sentinel, and then the master: {_FORM}")
    del master["host"]
    tls = {option: master.pop(option) for option in list(master) if option.startswith("ssl_")}
    if scheme.startswith("rediss"):
        tls = {"ssl_cert_reqs": ssl.CERT_REQUIRED, **tls}
    else:
        tls = {}
    password = master.pop("sentinel_password", None)
    return _Sentinels(places, unquote(name), login + at, master, tls, str(password) if password else None)


def open_redis(url: str) -> Redis:
    if not has_sentinels(url):
        return Redis(connection_pool=BlockingConnectionPool.from_url(url, **_OPTIONS))
    given = _sentinels(url)
    sentinel: Any = Sentinel(given.places, sentinel_kwargs=given.options)
    redis: Redis = sentinel.master_for(given.master_name, ssl=bool(given.tls), **_OPTIONS | given.master | given.tls)
    return redis


def broker_settings(url: str) -> dict[str, Any]:
    """For Celery. Left to itself, it would send the password to a server with any certificate."""
    if not has_sentinels(url):
        if url.startswith("rediss:"):
            tls = {"ssl_cert_reqs": ssl.CERT_REQUIRED}
        else:
            tls = False
        return {"broker_url": url, "broker_use_ssl": tls, "broker_transport_options": {**_BROKER}}
    given = _sentinels(url)
    hosts = [f"[{host}]:{port}" if ":" in host else f"{host}:{port}" for host, port in given.places]
    return {
        "broker_url": ";".join(f"sentinel://{given.login}{host}/{given.master['db']}" for host in hosts),
        "broker_use_ssl": given.tls or False,
        "broker_transport_options": {"master_name": given.master_name, "sentinel_kwargs": given.options, **_BROKER},
    }
