"""A Redis behind TLS, as managed ones are."""

import asyncio
import ssl
import threading
from contextlib import suppress
from urllib.parse import urlsplit

import pytest
import trustme

from runtend.monitor.store import Store, StoreError
from runtend.monitor.store.connection.dispatch import DIGEST_QUEUE
from tests.support.redis_server import RedisServer


@pytest.fixture
def secured(tmp_path):
    """The plain client, the `rediss` address, and the authority's certificate. The bundled server has no TLS itself."""
    authority, context = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert("127.0.0.1").configure_cert(context)
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")

    async def copy(reader, writer):
        with suppress(OSError):
            while data := await reader.read(1 << 16):
                writer.write(data)
        writer.close()

    async def relay(reader, writer):
        answers, requests = await asyncio.open_connection("127.0.0.1", address.port)
        await asyncio.gather(copy(reader, requests), copy(answers, writer))

    with RedisServer(tmp_path) as redis:
        address, loop = urlsplit(redis.url), asyncio.new_event_loop()
        front = loop.run_until_complete(asyncio.start_server(relay, "127.0.0.1", ssl=context))
        threading.Thread(target=loop.run_forever, daemon=True).start()
        url = f"rediss://:{address.password}@127.0.0.1:{front.sockets[0].getsockname()[1]}/0"
        yield redis.client(), url, tmp_path / "ca.pem"
        loop.call_soon_threadsafe(front.close)


@pytest.mark.parametrize("query", ["", "?ssl_check_hostname=true"])
def test_neither_the_store_nor_celery_talks_to_a_server_that_it_cannot_verify(secured, query):
    redis, url, _ = secured
    store = Store.connect(url + query)
    with pytest.raises(StoreError, match="CERTIFICATE_VERIFY_FAILED"):
        store.ping()
    store.dispatcher.digest()
    assert redis.llen(DIGEST_QUEUE) == 0


@pytest.mark.parametrize("named_in", ["the environment", "the address"])
def test_both_work_with_the_authoritys_certificate(secured, monkeypatch, named_in):
    redis, url, certificate = secured
    if named_in == "the environment":
        monkeypatch.setenv("SSL_CERT_FILE", str(certificate))
    store = Store.connect(f"{url}?ssl_ca_certs={certificate}" if named_in == "the address" else url)
    store.check_format()
    store.dispatcher.digest()
    assert redis.llen(DIGEST_QUEUE) == 1
