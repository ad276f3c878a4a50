"""Several API processes behind the proxy, and a Redis that fails over."""

import json
from contextlib import suppress

import httpx
import pytest
from redis import RedisError

from runtend.errors import SettingsError
from runtend.monitor.store import Store
from runtend.monitor.store.connection.address import broker_settings, open_redis
from runtend.monitor.store.connection.dispatch import make_celery
from runtend.protocol.events import Accepted, Batch, Heartbeat
from tests.support.deployment import Deployment
from tests.support.sentinels import Sentinels
from tests.support.waiting import eventually


def test_the_proxy_finds_a_new_api_process_and_does_without_a_dead_one(tmp_path, machine):
    with Deployment(tmp_path / "server").up("proxy", "api", "digest", "reconciler") as team:
        run = machine.train(env=team.member("ada"))
        eventually(lambda: team.as_admin("GET", f"/v1/watches/{run.watch}?owner=ada").status_code == 200)
        team.running["api"].kill()
        eventually(lambda: "no API process is up" in team.http.get("/livez").text)
        assert not team.healthy("proxy")
        team.start("api-2")
        run.tell("nan")
        run.expect("[runtend] reminder")
        assert team.healthy("proxy")
        assert httpx.get(team.url.replace("127.0.0.1", team.address_of("api-2")) + "/livez").status_code == 200


@pytest.mark.parametrize("in_silence", [False, True])
def test_a_job_is_still_watched_after_sentinel_has_failed_over(tmp_path, machine, in_silence):
    services = ("api", "digest", "judge", "reconciler")
    with (
        Sentinels(tmp_path / "redis") as sentinels,
        Deployment(tmp_path / "server", "watch.first_check_s = 3", redis_url=sentinels.url).up(*services) as team,
    ):
        run = machine.train(env=team.member("ada"))

        def status():
            return team.as_admin("GET", f"/v1/watches/{run.watch}?owner=ada").json()

        eventually(lambda: status().get("health") == "ok")
        flower = make_celery(sentinels.url).control.inspect(limit=2, timeout=20)
        shown = eventually(lambda: flower.conf() and json.dumps([flower.conf(), flower.stats()]))
        assert "of-the" not in shown  # Both passwords begin so.
        sentinels.fail_over(in_silence=in_silence)
        run.tell("nan")
        run.expect("[runtend] reminder")
        before = eventually(lambda: "checks_made" in (now := status()) and now)["checks_made"]
        eventually(lambda: status().get("checks_made", 0) > before, timeout=90)
        assert [source["lines"] for source in status()["sources"] if source["lines"]] == [9]
        assert (run.finish(), run.stderr.count("[runtend] reminder")) == (0, 1)


def test_no_accepted_event_is_lost_when_a_master_that_still_runs_is_replaced(tmp_path):
    with Sentinels(tmp_path) as sentinels:
        store, old, accepted = Store.connect(sentinels.url), sentinels.master(), 0

        def send_one():
            nonlocal accepted
            with suppress(RedisError):
                batch = Batch(spool="s", events=[Heartbeat(watch="w", at=1, seq=accepted + 1)])
                accepted += isinstance(store.streams.ingest([("ada", batch)])[0], Accepted)
            return accepted

        eventually(send_one)
        sentinels.replace_the_live_master()
        eventually(lambda: send_one() and sentinels.master() != old)
        during = accepted
        eventually(lambda: send_one() > during + 3)
        assert Store.connect(sentinels.url).metrics.counters()["events"] == accepted


def test_both_clients_are_given_every_sentinel_the_passwords_and_the_certificate():
    url = "rediss+sentinel://ada:p%40ss@one,[::1]:26380/main/2?sentinel_password=s&ssl_ca_certs=/ca.pem"
    pool, broker = open_redis(url).connection_pool, broker_settings(url)
    wanted = {"username": "ada", "password": "p@ss", "db": 2, "ssl_ca_certs": "/ca.pem"}
    assert (pool.service_name, {name: pool.connection_kwargs[name] for name in wanted}) == ("main", wanted)
    asked = [sentinel.connection_pool.connection_kwargs for sentinel in pool.sentinel_manager.sentinels]
    assert [(one["host"], one["port"], one["password"]) for one in asked] == [("one", 26379, "s"), ("::1", 26380, "s")]
    assert broker["broker_url"] == "sentinel://ada:p%40ss@one:26379/2;sentinel://ada:p%40ss@[::1]:26380/2"
    assert broker["broker_use_ssl"]["ssl_ca_certs"] == "/ca.pem"


@pytest.mark.parametrize("rest", ["one:26379", "one/0", "one:port/main", "one,/main", "one/main/first"])
def test_a_sentinel_address_that_lacks_a_part_is_refused_without_its_password(rest):
    with pytest.raises(SettingsError, match="MASTER_NAME") as refusal:
        open_redis(f"redis+sentinel://:hunter2@{rest}")
    assert "hunter2" not in str(refusal.value)
