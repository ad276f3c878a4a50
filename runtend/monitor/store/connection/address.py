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
    login: str  # This is the master's login as it stands in the URL, with its `@`.
    master: dict[str, Any]  # These are the client's options for the master, such as its login and database.
    tls: dict[str, Any]
    password: str | None  # The Sentinels can have a password of their own.

    @property
    def options(self) -> dict[str, Any]:
        """The client's options for a Sentinel. It does not retry, so that the next Sentinel is asked."""
        return {"password": self.password, "retry": None, **_TIMEOUTS, **self.tls, "ssl": bool(self.tls)}


def has_sentinels(url: str) -> bool:
    return url.partition("://")[0].endswith("+sentinel")


def open_redis(url: str) -> Redis:
    if not has_sentinels(url):
        return Redis(connection_pool=BlockingConnectionPool.from_url(url, **_OPTIONS))
    given = _read_sentinels(url)
    sentinel: Any = Sentinel(given.places, sentinel_kwargs=given.options)
    options = _OPTIONS | given.master | given.tls
    redis: Redis = sentinel.master_for(given.master_name, ssl=bool(given.tls), **options)
    return redis


def broker_settings(url: str) -> dict[str, Any]:
    """Return Celery's settings. Left to itself, it would send the password to a server with any certificate."""
    if not has_sentinels(url):
        settings = {"broker_url": url, "broker_use_ssl": False, "broker_transport_options": {**_BROKER}}
        if url.startswith("rediss:"):
            settings["broker_use_ssl"] = {"ssl_cert_reqs": ssl.CERT_REQUIRED}
        return settings

    given = _read_sentinels(url)
    urls = [f"sentinel://{given.login}{_written(host, port)}/{given.master['db']}" for host, port in given.places]
    return {
        "broker_url": ";".join(urls),
        "broker_use_ssl": given.tls or False,
        "broker_transport_options": {"master_name": given.master_name, "sentinel_kwargs": given.options, **_BROKER},
    }


def _read_sentinels(url: str) -> _Sentinels:
    scheme, _, rest = url.partition("://")
    address, _, path = rest.partition("/")
    credentials, at_sign, hosts = address.rpartition("@")
    login = credentials + at_sign
    try:
        parts = urlsplit(f"/{path}")
        name, _, database = parts.path.strip("/").partition("/")
        places = [_read_place(host) for host in hosts.split(",")]
        # The client knows how to read the login and the query, if they come in an ordinary URL.
        ordinary_url = f"redis://{login}master/{int(database or 0)}?{parts.query}"
        master = parse_url(ordinary_url)  # type: ignore[no-untyped-call]
    except ValueError:
        raise SettingsError(f"redis_url must look like {_FORM}") from None
    if not name or name.isdecimal() or not all(host for host, _ in places):
        raise SettingsError(f"redis_url must name each Sentinel, and then the master: {_FORM}")

    del master["host"]
    password = str(master.pop("sentinel_password", "")) or None
    tls = {"ssl_cert_reqs": ssl.CERT_REQUIRED}
    for option in list(master):
        if option.startswith("ssl_"):
            tls[option] = master.pop(option)
    if not scheme.startswith("rediss"):
        tls = {}
    return _Sentinels(places, unquote(name), login, master, tls, password)


def _read_place(host_and_port: str) -> tuple[str, int]:
    parts = urlsplit(f"//{host_and_port}")
    return parts.hostname or "", parts.port or SENTINEL_PORT


def _written(host: str, port: int) -> str:
    is_ipv6 = ":" in host
    if is_ipv6:
        return f"[{host}]:{port}"
    return f"{host}:{port}"
