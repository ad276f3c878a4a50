"""The API and the dashboard."""

import asyncio
import gc
import os
import threading

import uvicorn

from runtend.monitor.api.app import create_app
from runtend.monitor.api.context import Monitor
from runtend.system.credentials import read_secret
from runtend.system.home import Home
from runtend.system.settings_file import LiveSettings, redis_url

from ..startup.connect import connect
from ..startup.secrets import secrets_folder

LONG_POLL_GRACE_S = 2  # A link whose poll is cut simply asks again.
KEEP_ALIVE_S = 30


class _Server(uvicorn.Server):
    async def main_loop(self) -> None:
        """Wake once a second. uvicorn's own loop wakes ten times, which is a tenth of what an idle monitor costs."""
        while not await self.on_tick(0):
            await asyncio.sleep(1)


def make_server(monitor: Monitor, host: str = "127.0.0.1", port: int = 0) -> uvicorn.Server:
    config = uvicorn.Config(
        create_app(monitor),
        host=host,
        port=port,
        log_config=None,
        access_log=False,
        ws="none",
        timeout_keep_alive=KEEP_ALIVE_S,
        timeout_graceful_shutdown=LONG_POLL_GRACE_S,
    )
    return _Server(config)


def run(host: str, port: int) -> None:
    home = Home.from_environment()
    settings = LiveSettings(home)
    store = connect(redis_url(settings()), threading.Event())
    store.tokens.seed(read_secret(secrets_folder() / "admin-token"), "admin")

    monitor = Monitor(store, settings, home)
    monitor.flower_url = os.environ.get("RUNTEND_FALLBACK_FLOWER_URL")
    server = make_server(monitor, host, port)
    gc.freeze()  # A full collection over all that was imported holds up every request.
    server.run()
