"""The proxy for a call to a judge or to a team's monitor.

httpx would choose one by itself, but it reads a Mac's or Windows's proxy without that proxy's exceptions. It also
fails over a proxy that it cannot use even when the call would not go through it.
"""

from contextlib import suppress
from ipaddress import ip_address, ip_network
from urllib.parse import urlsplit
from urllib.request import getproxies, proxy_bypass

USABLE = ("http", "https", "socks5", "socks5h")


def proxy_for(url: str) -> str | None:
    """Return the proxy for a URL, if any. An unusable one raises `ValueError`, so that no call goes round it."""
    parts = urlsplit(url)
    proxies = getproxies()
    proxy = proxies.get(parts.scheme) or proxies.get("all")
    host = parts.hostname or ""
    if not proxy or _is_this_machine(host) or _is_in_a_range(host, proxies.get("no", "")):
        return None
    host_and_port = parts.netloc.rpartition("@")[2]
    if proxy_bypass(host) or proxy_bypass(host_and_port):  # A Mac's exceptions match only a bare name.
        return None

    if "://" not in proxy:
        return f"http://{proxy}"
    scheme, address = proxy.split("://", 1)
    scheme = scheme.lower()
    if scheme == "socks":  # GNOME's settings give no version.
        scheme = "socks5"
    if scheme not in USABLE:
        raise ValueError("the proxy is of an unknown kind")
    return f"{scheme}://{address}"


def _is_this_machine(host: str) -> bool:
    if host in ("localhost", "host.docker.internal") or host.endswith(".localhost"):
        return True
    try:
        address = ip_address(host)
    except ValueError:
        return False
    return address.is_loopback or address.is_unspecified


def _is_in_a_range(host: str, no_proxy: str) -> bool:
    """Return whether `no_proxy` has a range, such as 10.0.0.0/8, that holds the host. urllib reads only names."""
    for entry in no_proxy.split(","):
        with suppress(ValueError):
            if ip_address(host) in ip_network(entry.strip(), strict=False):
                return True
    return False
