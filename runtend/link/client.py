"""The monitor's HTTP API."""

import json
import threading
from typing import TYPE_CHECKING, Any

from runtend import __version__
from runtend.core.text import brief
from runtend.errors import RefusedError, UnreachableError
from runtend.link.target import Target
from runtend.link.waiting import wait_until

if TYPE_CHECKING:
    import httpx

START_TIMEOUT_S = 30


class Client:
    def __init__(self, target: Target, http: "httpx.Client | None" = None) -> None:
        self.target = target
        self._http = http
        self._lock = threading.Lock()

    def call(self, method: str, path: str, body: bytes | dict[str, Any] | None = None, wait_s: float = 0) -> Any:
        """The decoded answer. Raises `UnreachableError` or `RefusedError`."""
        url, token = self.target.address()
        import httpx  # A tenth of a second that a job should not wait for.

        with self._lock:
            # Proxy and CA settings are for the team's monitor; loading certificates is slow.
            self._http = self._http or httpx.Client(trust_env=not self.target.local, verify=url.startswith("https"))
        headers = {
            "Authorization": f"Bearer {token}",
            "Content-Type": "application/json",
            "User-Agent": f"runtend/{__version__}",
        }
        content = json.dumps(body).encode() if isinstance(body, dict) else body
        try:
            timeout = httpx.Timeout(10 + wait_s, connect=3)
            response = self._http.request(method, url + path, content=content, headers=headers, timeout=timeout)
        except httpx.HTTPError as error:
            raise UnreachableError(f"cannot reach {self.target.name}: {error or type(error).__name__}") from None
        return self._decode(response)

    def wait_for_monitor(self) -> None:
        """For commands that cannot go on without it. Only a local monitor is worth waiting for."""
        if not (self.target.local and wait_until(self._answers, START_TIMEOUT_S)):
            self.call("GET", "/healthz")

    def _answers(self) -> bool:
        try:
            self.call("GET", "/healthz")
        except UnreachableError:
            return False
        return True

    def _decode(self, response: "httpx.Response") -> Any:
        try:
            answer = response.json()
        except ValueError:
            answer = None
        if response.is_success and answer is not None:
            return answer
        problem = answer if isinstance(answer, dict) else {}
        status = response.status_code
        detail = brief(str(problem.get("detail", "not an answer of runtend's")), 400)
        if response.is_client_error and status not in (408, 429):
            raise RefusedError(
                f"{self.target.name} refused: {detail} ({status})", status, frozenset(problem.get("bad_events", ()))
            )
        raise UnreachableError(f"cannot use {self.target.name}: {detail} ({status})")
