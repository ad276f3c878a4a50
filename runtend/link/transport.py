"""HTTP for the link. It uses urllib3, because importing httpx alone takes a quarter of `runtend run`'s time."""

from collections.abc import Mapping
from typing import Protocol
from urllib.parse import unquote, urlsplit

import urllib3

from runtend.errors import UnreachableError

CONNECT_TIMEOUT_S = 3


class Transport(Protocol):
    def __call__(
        self, method: str, url: str, headers: Mapping[str, str], body: bytes | None, timeout_s: float
    ) -> tuple[int, bytes]: ...


def connect(proxy: str | None) -> Transport:
    """Certificates are checked against the system's store, or SSL_CERT_FILE and SSL_CERT_DIR."""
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
    from urllib.request import getproxies, proxy_bypass  # Only a team's monitor needs them.

    parts, proxies = urlsplit(url), getproxies()
    return None if proxy_bypass(parts.netloc) else proxies.get(parts.scheme) or proxies.get("all")


def _through(proxy: str) -> urllib3.PoolManager:
    try:
        address = urllib3.util.parse_url(proxy if "://" in proxy else f"http://{proxy}")
        login = urllib3.make_headers(proxy_basic_auth=unquote(address.auth or "") or None)
        return urllib3.ProxyManager(address.url, proxy_headers=login, maxsize=4)
    except ValueError:
        raise UnreachableError("the proxy named in the environment is not an http or https address") from None
