"""Every Redis key and script. The rest of the monitor sees only these classes."""

from contextlib import suppress

from redis import RedisError, ResponseError
from redis.exceptions import OutOfMemoryError

from runtend.errors import RuntendError
from runtend.monitor.store import keys
from runtend.monitor.store.connection.address import has_sentinels, open_redis
from runtend.monitor.store.connection.backend import Backend, server_clock
from runtend.monitor.store.connection.dispatch import CeleryDispatcher, make_celery
from runtend.monitor.store.connection.failover import Failover
from runtend.monitor.store.memory.lessons import Lessons
from runtend.monitor.store.team.members import Members
from runtend.monitor.store.team.mutes import MuteList
from runtend.monitor.store.team.overrides import Overrides
from runtend.monitor.store.team.page_notes import PageNotes
from runtend.monitor.store.team.tokens import Logins, Tokens
from runtend.monitor.store.watches.baselines import Baselines
from runtend.monitor.store.watches.catalogue import Catalogue
from runtend.monitor.store.watches.ratings import Ratings
from runtend.monitor.store.watches.records import Records
from runtend.monitor.store.work.alarms import Alarms
from runtend.monitor.store.work.metrics import Metrics
from runtend.monitor.store.work.outbox import Outbox
from runtend.monitor.store.work.probes import Probes
from runtend.monitor.store.work.schedule import Schedule
from runtend.monitor.store.work.spending import Spending
from runtend.monitor.store.work.streams import Streams
from runtend.monitor.store.work.waits import Waits

# The codec upgrades each record of format 1 as it is read, and those of format 2 need no change. The number is there to
# keep out a release that reads format 2: it shares lessons by a folder's name, so it could show the team private ones.
FORMAT_VERSION = 3
EARLIER_FORMATS = ("1", "2")
StoreError = RedisError

_FULL = ("'maxmemory'", "No space left")
_REFUSES_WRITES = ("MISCONF", "read only", "NOREPLICAS")


def is_full(error: Exception) -> bool:
    return any(words in str(error) for words in _FULL)


def is_outage(error: Exception) -> bool:
    """Return whether Redis fails for every record, and not just for the one at hand."""
    if isinstance(error, ResponseError):
        return is_full(error) or any(words in str(error) for words in _REFUSES_WRITES)
    return isinstance(error, RedisError)


class Store:
    def __init__(self, backend: Backend) -> None:
        self._redis = backend.redis
        self.now = backend.now
        self.dispatcher = backend.dispatcher
        self.tokens = Tokens(backend)
        self.streams = Streams(backend)
        self.schedule = Schedule(backend)
        self.outbox = Outbox(backend)
        self.mutes = MuteList(backend)
        self.alarms = Alarms(backend)
        self.lessons = Lessons(backend)
        self.baselines = Baselines(backend)
        self.ratings = Ratings(backend)
        self.logins = Logins(backend)
        self.page_notes = PageNotes(backend)
        self.overrides = Overrides(backend)
        self.metrics = Metrics(backend)
        self.spending = Spending(backend)
        self.probes = Probes(backend)
        self.records = Records(backend)
        self.waits = Waits(backend, self.records)
        self.catalogue = Catalogue(backend, self.records)
        self.members = Members(backend, self.lessons, self.tokens)

    @classmethod
    def connect(cls, url: str) -> "Store":
        redis = open_redis(url)
        if has_sentinels(url):
            failover = Failover(redis)
        else:
            failover = None
        return cls(Backend(redis, server_clock(redis), CeleryDispatcher(make_celery(url)), failover))

    def ping(self) -> None:
        self._redis.ping()

    def server_version(self) -> str:
        """Return Redis's version, or an empty string if it will not say, as a managed Redis may not."""
        try:
            return str(self._redis.info("server").get("redis_version", ""))
        except ResponseError:
            return ""

    def check_format(self) -> None:
        """Mark an empty or older store with our format, and refuse one that a later release wrote."""
        found = self._redis.get(keys.FORMAT)
        if found is None or found in EARLIER_FORMATS:
            with suppress(OutOfMemoryError):  # Nothing else can be written then, either.
                self._redis.set(keys.FORMAT, FORMAT_VERSION)
        elif found != str(FORMAT_VERSION):
            raise RuntendError(
                f"the stored data has format {found}, and this runtend reads {FORMAT_VERSION}: upgrade runtend"
            )
