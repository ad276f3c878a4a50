"""HTTP for the link.

This is the one place that uses urllib3 rather than httpx, because each watched job has a link that must load it. Up to
its first answer, httpx costs a link 83 ms of CPU and 10 MB, or 44 ms and 5 MB without its command line's libraries.
urllib3 costs 25 ms and 3 MB, and half as much CPU for each later request. Even so, it is imported only when needed.
"""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Protocol
from urllib.parse import unquote

from runtend.errors import UnreachableError

if TYPE_CHECKING:
    from urllib3 import PoolManager

CONNECT_TIMEOUT_S = 3
KEPT_CONNECTIONS = 4


class Transport(Protocol):
    def __call__(
        self, method: str, url: str, headers: Mapping[str, str], body: bytes | None, timeout_s: float
    ) -> tuple[int, bytes]:
        """Return the answer's status and body, or raise `UnreachableError`."""


def connect(monitor: str, *, local: bool = False) -> Transport:
    """Return a way to that address. It trusts the system's certificates, or SSL_CERT_FILE and SSL_CERT_DIR."""
    import urllib3

    try:
        if local:  # It never has a proxy, and to look for one is slow.
            pool = _direct_pool()
        else:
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


def _direct_pool() -> "PoolManager":
    import urllib3

    return urllib3.PoolManager(maxsize=KEPT_CONNECTIONS)


def _pool_for(url: str) -> "PoolManager":
    import urllib3

    from runtend.system.proxies import proxy_for

    proxy = proxy_for(url)
    if not proxy:
        return _direct_pool()

    if proxy.startswith("socks5"):
        from urllib3.contrib.socks import SOCKSProxyManager

        # The proxy looks the name up, as it does for a judge.
        return SOCKSProxyManager(proxy.replace("socks5://", "socks5h://", 1), maxsize=KEPT_CONNECTIONS)

    address = urllib3.util.parse_url(proxy)
    login = {}
    if address.auth:
        login = urllib3.make_headers(proxy_basic_auth=unquote(address.auth))
    return urllib3.ProxyManager(address.url, proxy_headers=login, maxsize=KEPT_CONNECTIONS)
