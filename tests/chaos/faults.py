"""What goes wrong. Each fault lasts a while and then mends."""

import signal
import time
from contextlib import suppress

from redis import RedisError

from runtend.monitor.store import keys
from runtend.monitor.store.connection.dispatch import CeleryDispatcher, make_celery
from runtend.monitor.store.limits import DIGEST_LEASE_S, LOST_AFTER_S
from tests.support.waiting import eventually

APIS = ("api", "api-2")
WORKERS = ("digest", "digest-2", "judge", "judge-2")
JUDGE_TIMEOUT_S = 2


class Faults:
    def __init__(self, deployment, sentinels, judge, developers, flooder):
        self._deployment = deployment
        self._sentinels = sentinels
        self._judge = judge
        self._flooder = flooder
        *self._developers, self._traveller = developers
        self.with_two_masters = []  # The start and end of each such time.

    def rounds(self):
        """The lanes run side by side. No two of them touch one process, so none waits for another."""
        return [
            [self.freeze_a_digest, self.kill_a_worker, self.kill_the_reconciler, self.kill_a_worker],
            [self.kill_every_redis, self.fail_over, self.replace_the_live_master],
            [self.kill_an_api, self.kill_every_api, self.deliver_tasks_twice, self.hang_the_judge],
            [self.cut_a_link_off, self.kill_a_link, self.lose_a_links_answers, self.overfill_a_spool],
            [self.lose_contact],
        ]

    def kill_a_worker(self, rng):
        self._kill(rng.choice(WORKERS), rng)

    def kill_the_reconciler(self, rng):
        self._kill("reconciler", rng)

    def kill_an_api(self, rng):
        self._kill(rng.choice(APIS), rng)

    def kill_every_api(self, rng):
        self._deployment.running[APIS[0]].kill()
        self._kill(APIS[1], rng)
        self._deployment.start(APIS[0])

    def kill_every_redis(self, rng):
        eventually(self._sentinels.is_whole, timeout=90)
        self._sentinels.restart(meanwhile=lambda: time.sleep(rng.uniform(1, 2)))

    def fail_over(self, _):
        self._sentinels.fail_over()

    def replace_the_live_master(self, _):
        old = self._sentinels.master()
        self._sentinels.replace_the_live_master()
        began = time.time()
        eventually(lambda: not self._sentinels.takes_writes_while_replaced(old), timeout=90)
        self.with_two_masters.append((began - 1, time.time() + 1))  # A check is recorded just after it is stored.
        eventually(self._sentinels.is_whole, timeout=90)

    def freeze_a_digest(self, rng):
        """Freeze a worker while it holds a lease, until another worker has moved that stream on."""
        deadline = time.monotonic() + 10
        while time.monotonic() < deadline:
            worker = self._deployment.running[rng.choice(WORKERS[:2])].process
            worker.send_signal(signal.SIGSTOP)
            leases = self._leases()
            time.sleep(0.2)
            held = leases & self._leases()
            if held:
                time.sleep(DIGEST_LEASE_S + 5)
            worker.send_signal(signal.SIGCONT)
            if held:
                return
            time.sleep(0.05)

    def deliver_tasks_twice(self, _):
        dispatcher = CeleryDispatcher(make_celery(self._deployment.redis_url))
        redis = self._deployment.redis
        with suppress(RedisError):
            for ref in redis.zrange(keys.DUE_SINCE, 0, -1):
                generation, due = redis.hmget(keys.WATCH + ref, "generation", "due_at")
                dispatcher.check(ref, int(generation), max(float(due or 0) - time.time(), 0))
                dispatcher.check(ref, int(generation) - 1, 0)  # The last one again, after it has run.
                dispatcher.digest()

    def hang_the_judge(self, rng):
        reply = self._judge.reply
        self._judge.drips()
        time.sleep(JUDGE_TIMEOUT_S + rng.uniform(2, 5))
        self._judge.reply = reply

    def cut_a_link_off(self, rng):
        self._cut(rng.choice(self._developers), "requests", rng.uniform(4, 10))

    def lose_contact(self, rng):
        """Cut a link off for so long that the monitor says so, and the link needs several batches to catch up."""
        self._cut(self._traveller, "requests", LOST_AFTER_S + rng.uniform(15, 20))

    def lose_a_links_answers(self, rng):
        self._cut(rng.choice(self._developers), "answers", rng.uniform(2, 5))

    def overfill_a_spool(self, _):
        self._cut(self._flooder, "requests", 12)

    def kill_a_link(self, rng):
        developer = rng.choice(self._developers)
        self._cut(developer, "requests", 2, then=developer.kill_link)  # So that it leaves a spool behind.

    def _kill(self, name, rng):
        self._deployment.running[name].kill()
        time.sleep(rng.uniform(1, 4))
        self._deployment.start(name)

    def _cut(self, developer, losing, seconds, then=lambda: None):
        developer.network.losing = losing
        time.sleep(seconds)
        then()
        developer.network.losing = None

    def _leases(self):
        with suppress(RedisError):
            return set(self._deployment.redis.zrangebyscore(keys.DIRTY, time.time() + 1, "+inf", withscores=True))
        return set()
