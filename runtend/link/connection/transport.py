"""HTTP for the link. What it imports delays the start of every job, so it has no httpx, and urllib3 only for a team."""

import string
from collections.abc import Mapping
from contextlib import closing
from http.client import HTTPConnection, HTTPException
from typing import TYPE_CHECKING, Protocol
from urllib.parse import quote, unquote, urlsplit

from runtend.errors import UnreachableError

if TYPE_CHECKING:
    from urllib3 import PoolManager

CONNECT_TIMEOUT_S = 3


class Transport(Protocol):
    def __call__(
        self, method: str, url: str, headers: Mapping[str, str], body: bytes | None, timeout_s: float
    ) -> tuple[int, bytes]: ...


def over_loopback(
    method: str, url: str, headers: Mapping[str, str], body: bytes | None, timeout_s: float
) -> tuple[int, bytes]:
    """The local monitor has no proxy and no certificate, and a new connection to it costs next to nothing."""
    parts = urlsplit(url)
    path = quote(url.partition(parts.netloc)[2], safe=string.punctuation)
    try:
        with closing(HTTPConnection(parts.netloc, timeout=timeout_s)) as connection:
            connection.request(method, path, body, headers)
            response = connection.getresponse()
            return response.status, response.read()
    except (OSError, HTTPException) as error:
        raise UnreachableError(str(error)) from None


def connect(monitor: str) -> Transport:
    """Certificates are checked against the system's store, or SSL_CERT_FILE and SSL_CERT_DIR."""
    import urllib3

    try:
        pool = _pool_for(monitor)
    except ValueError:
        raise UnreachableError("the proxy that is set here is not a valid http, https or socks5 address") from None

    def transport(
        method: str, url: str, headers: Mapping[str, str], body: bytes | None, timeout_s: float
    ) -> tuple[int, bytes]:
        timeout = urllib3.Timeout(connect=CONNECT_TIMEOUT_S, read=timeout_s)
        try:
            response = pool.request(method, url, body=body, headers=headers, timeout=timeout, retries=False)
        except urllib3.exceptions.HTTPError as error:
            raise UnreachableError(str(error.__cause__ or error)) from None
        return response.status, response.data

    return transport


def _pool_for(url: str) -> "PoolManager":
    import urllib3

    from runtend.system.proxies import proxy_for

    if not (proxy := proxy_for(url)):
        return urllib3.PoolManager(maxsize=4)
    if proxy.startswith("socks5"):
        from urllib3.contrib.socks import SOCKSProxyManager

        # The proxy looks the name up, as it does for a judge.
        return SOCKSProxyManager(proxy.replace("socks5://", "socks5h://", 1), maxsize=4)
    address = urllib3.util.parse_url(proxy)
    login = urllib3.make_headers(proxy_basic_auth=unquote(address.auth or "") or None)
    return urllib3.ProxyManager(address.url, proxy_headers=login, maxsize=4)
