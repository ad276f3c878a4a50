"""The proxy for a call to a judge.

httpx would choose one by itself, but it reads a Mac's or Windows's proxy without that proxy's exceptions. It also
fails over a proxy that it cannot use even when the call would not go through it.
"""

from ipaddress import ip_address
from urllib.parse import urlsplit
from urllib.request import getproxies, proxy_bypass

from runtend.judges.failures import LASTING_PAUSE_S, JudgeError

USABLE = ("http", "https", "socks5", "socks5h")


def proxy_for(url: str) -> str | None:
    """Raises `JudgeError` for a proxy that cannot be used, since going round it may be against the user's wish."""
    parts = urlsplit(url)
    proxies = getproxies()
    proxy = proxies.get(parts.scheme) or proxies.get("all")
    if not proxy or _is_this_machine(parts.hostname or "") or _is_exempt(url):
        return None
    if "://" not in proxy:
        return f"http://{proxy}"
    scheme, address = proxy.split("://", 1)
    scheme = scheme.lower()
    if scheme == "socks":  # GNOME's settings give no version.
        scheme = "socks5"
    if scheme not in USABLE:
        raise unusable_proxy()
    return f"{scheme}://{address}"


def unusable_proxy() -> JudgeError:
    """It leaves the address out, because that can hold a password."""
    cause = "the proxy that is set where the monitor runs is not a valid http, https or socks5 address"
    return JudgeError(cause, "lasting", LASTING_PAUSE_S)


def _is_this_machine(host: str) -> bool:
    if host in ("localhost", "host.docker.internal") or host.endswith(".localhost"):
        return True
    try:
        address = ip_address(host)
    except ValueError:
        return False
    return address.is_loopback or address.is_unspecified


def _is_exempt(url: str) -> bool:
    """urllib knows the system's exceptions and `no_proxy`, but for the ranges there, which requests knows."""
    from requests.utils import should_bypass_proxies  # Most monitors never need to load it.

    host_and_port = urlsplit(url).netloc.rpartition("@")[2]
    return proxy_bypass(host_and_port) or should_bypass_proxies(url, no_proxy=None)
