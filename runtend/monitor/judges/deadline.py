"""One POST under a total deadline.

httpx's timeouts are per read, so a server that drips blank lines never trips them, and Celery's thread
pool enforces no time limit. Only cancelling a coroutine bounds the whole call.
"""

import asyncio
import os
import ssl
from collections.abc import Mapping
from functools import cache
from typing import TYPE_CHECKING, Any

from runtend.monitor.judges.failures import LASTING_PAUSE_S, JudgeError, real_status, refusal
from runtend.protocol.events import Seconds
from runtend.system.proxies import proxy_for

if TYPE_CHECKING:
    from httpx import AsyncClient

MAX_BODY_BYTES = 256 * 1024
LOOPBACK = ("localhost", "127.0.0.1", "::1")
IN_A_CONTAINER = "; in a container, the machine's own address is host.docker.internal"


def post(url: str, headers: Mapping[str, str], body: dict[str, Any], timeout_s: Seconds) -> bytes:
    """Return the body of a successful answer, or raise `JudgeError`."""
    import httpx  # Most monitors have no judge of their own.
    from socksio import SOCKSError

    loop = asyncio.new_event_loop()  # Unlike `asyncio.run`, closing it does not wait for a stuck DNS lookup.
    try:
        return loop.run_until_complete(asyncio.wait_for(_post(url, headers, body), timeout_s))
    except TimeoutError:
        raise JudgeError("no answer within judge.timeout_s", billed=True) from None
    except (httpx.ProxyError, SOCKSError):  # httpx lets the second through.
        raise JudgeError("the proxy did not pass the call on to judge.base_url") from None
    except (httpx.HTTPError, httpx.InvalidURL) as error:
        is_loopback = isinstance(error, httpx.ConnectError) and error.request.url.host in LOOPBACK
        if is_loopback and "RUNTEND_SECRETS" in os.environ:
            advice = IN_A_CONTAINER
        else:
            advice = ""
        raise JudgeError(f"cannot reach judge.base_url ({type(error).__name__}){advice}") from None
    finally:
        loop.run_until_complete(loop.shutdown_asyncgens())
        loop.close()


@cache
def _certificates() -> ssl.SSLContext:
    import httpx

    return httpx.create_ssl_context()


async def _client(url: str) -> "AsyncClient":
    import httpx

    httpx.URL(url)  # A bad URL raises `InvalidURL` here, so that the proxy is not blamed for it below.
    try:
        proxy = await asyncio.to_thread(proxy_for, url)  # On a Mac, matching the exceptions can take a DNS lookup.
        return httpx.AsyncClient(verify=_certificates(), timeout=None, proxy=proxy, trust_env=False)
    except (ValueError, httpx.InvalidURL):
        # The address is left out, because it can hold a password.
        cause = "the proxy that is set where the monitor runs is not a valid http, https or socks5 address"
        raise JudgeError(cause, "lasting", LASTING_PAUSE_S) from None


async def _post(url: str, headers: Mapping[str, str], body: dict[str, Any]) -> bytes:
    import httpx

    content = bytearray()
    client = await _client(url)
    async with client, client.stream("POST", url, headers=headers, json=body) as response:
        async for chunk in response.aiter_bytes():
            content += chunk
            if len(content) > MAX_BODY_BYTES:
                raise JudgeError("the answer is far too long", billed=True)
    status = real_status(response.status_code, bytes(content))
    if not httpx.codes.is_success(status):
        raise refusal(status, response.headers, bytes(content))
    return bytes(content)
