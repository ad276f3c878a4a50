"""One POST under a total deadline.

httpx's timeouts are per read, so a server that drips blank lines never trips them, and Celery's thread
pool enforces no time limit. Only cancelling a coroutine bounds the whole call.
"""

import asyncio
import ssl
from collections.abc import Mapping
from functools import cache
from typing import Any

import httpx

from runtend.core.events import Seconds
from runtend.judges.failures import JudgeError, refusal

MAX_BODY_BYTES = 256 * 1024


def post(url: str, headers: Mapping[str, str], body: dict[str, Any], timeout_s: Seconds) -> bytes:
    """The body of a successful answer. Raises `JudgeError`."""
    loop = asyncio.new_event_loop()  # Unlike `asyncio.run`, closing it does not wait for a stuck DNS lookup.
    try:
        return loop.run_until_complete(asyncio.wait_for(_post(url, headers, body), timeout_s))
    except TimeoutError:
        raise JudgeError("no answer within judge.timeout_s", billed=True) from None
    except (httpx.HTTPError, httpx.InvalidURL) as error:
        raise JudgeError(f"cannot reach judge.base_url ({type(error).__name__})") from None
    finally:
        loop.run_until_complete(loop.shutdown_asyncgens())
        loop.close()


@cache
def _certificates() -> ssl.SSLContext:
    return httpx.create_ssl_context()


async def _post(url: str, headers: Mapping[str, str], body: dict[str, Any]) -> bytes:
    content = bytearray()
    async with (
        httpx.AsyncClient(verify=_certificates(), timeout=None) as client,
        client.stream("POST", url, headers=headers, json=body) as response,
    ):
        async for chunk in response.aiter_bytes():
            content += chunk
            if len(content) > MAX_BODY_BYTES:
                raise JudgeError("the answer is far too long", billed=True)
    if not response.is_success:
        raise refusal(response.status_code, response.headers, bytes(content))
    return bytes(content)
