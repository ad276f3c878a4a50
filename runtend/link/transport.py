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


def connect(proxy: str | None) -> Transport:
    """Certificates are checked against the system's store, or SSL_CERT_FILE and SSL_CERT_DIR."""
    import urllib3

    pool = _through(proxy) if proxy else urllib3.PoolManager(maxsize=4)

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


def proxy_for(url: str) -> str | None:
    from urllib.request import getproxies, proxy_bypass

    parts, proxies = urlsplit(url), getproxies()
    return None if proxy_bypass(parts.netloc) else proxies.get(parts.scheme) or proxies.get("all")


def _through(proxy: str) -> "PoolManager":
    import urllib3

    try:
        address = urllib3.util.parse_url(proxy if "://" in proxy else f"http://{proxy}")
        login = urllib3.make_headers(proxy_basic_auth=unquote(address.auth or "") or None)
        return urllib3.ProxyManager(address.url, proxy_headers=login, maxsize=4)
    except ValueError:
        raise UnreachableError("the proxy named in the environment is not an http or https address") from None
