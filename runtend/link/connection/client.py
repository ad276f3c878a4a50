"""The monitor's API, joined to the network."""

import logging
import socket
import time
from urllib.parse import quote

from runtend import __version__
from runtend.errors import UnreachableError
from runtend.link.connection.target import Target
from runtend.link.connection.transport import Transport, connect
from runtend.protocol.client import ApiRequest, ApiResponse, MonitorApi
from runtend.system.waiting import wait_until

log = logging.getLogger(__name__)

START_TIMEOUT_S = 30
ANSWER_TIMEOUT_S = 10
MIN_SECRET_CHARS = 12  # A shorter token may be an ordinary word of the answer.


class Client(MonitorApi):
    """Makes the API's calls to a target, with the address and token that it has at that moment."""

    def __init__(self, target: Target, transport: Transport | None = None) -> None:
        super().__init__(target.name, self._carry)
        self.target = target
        self._transport = transport

    def wait_for_monitor(self) -> None:
        """Return once the monitor answers, or raise why it does not. Only a local one is worth waiting for."""
        if self.target.local and wait_until(self._answers, START_TIMEOUT_S):
            return
        self.ping()

    def _answers(self) -> bool:
        try:
            self.ping()
        except UnreachableError:
            return False
        return True

    def _carry(self, request: ApiRequest) -> ApiResponse:
        url, token = self.target.address()
        headers = {
            "Authorization": f"Bearer {token}",
            "Content-Type": "application/json",
            "User-Agent": f"runtend/{__version__}",
            "Runtend-Machine": quote(socket.gethostname(), errors="replace"),
        }
        timeout_s = ANSWER_TIMEOUT_S + request.wait_s
        began = time.monotonic()
        try:
            if not self._transport:
                self._transport = connect(url, local=self.target.local is not None)
            status, body = self._transport(request.method, url + request.path, headers, request.body, timeout_s)
        except UnreachableError as error:
            raise UnreachableError(f"cannot reach {self.target.name}: {error}") from None

        path_alone = request.path.partition("?")[0]  # A query may hold a person's words.
        log.debug("%s %s: %d after %.3f s", request.method, path_alone, status, time.monotonic() - began)
        if status >= 300 and len(token) >= MIN_SECRET_CHARS:  # A refusal is shown and logged, and may quote the token.
            body = body.replace(token.encode(), b"[your token]")
        return ApiResponse(status, body)
