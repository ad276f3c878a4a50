"""Whether a write to a master that Sentinels watch will outlast a failover."""

import time
from typing import Any

from redis import RedisError
from redis import TimeoutError as RedisTimeoutError

REPLICA_WAIT_MS = 500
WAIT_FOR_A_REPLICA = ("WAIT", 1, REPLICA_WAIT_MS)
SKIP_SILENT_S = 30  # Each question to a Sentinel whose machine is down costs a timeout.

Address = tuple[str, int]


class Failover:
    def __init__(self, redis: Any) -> None:
        self._redis = redis
        self._pool = redis.connection_pool
        self._skip_until: dict[Any, float] = {}

    @property
    def master(self) -> Address:
        """The address to which a write would now go."""
        address: Address = self._pool.master_address
        return address

    def confirm(self, written_to: Address, copies: int | Exception) -> None:
        """Raise unless the write is safe. `copies` is the answer to the `WAIT` that followed it."""
        if isinstance(copies, Exception):
            raise copies

        # A master that still runs can be replaced, too. Its other replicas then confirm what the new one never gets.
        if self._is_being_replaced(written_to):
            self._pool.get_master_address()  # With this, the pool leaves the old master as soon as there is a new one.
            raise RedisError("the master is being replaced")
        # Whether a master with no replica left may go on is for its `min-replicas-to-write` to say.
        if copies == 0 and self._has_replicas():
            raise RedisError("no replica has confirmed the write")

    def _is_being_replaced(self, master: Address) -> bool:
        views = self._views()
        views_of_it = [view for view in views if (view["ip"], view["port"]) == master]
        if views and not views_of_it:
            return True  # Every Sentinel names another master already.
        return any("failover_in_progress" in view["flags"] for view in views_of_it)

    def _has_replicas(self) -> bool:
        role = self._redis.role()  # A master answers with its role, its offset and its replicas.
        return bool(role[2])

    def _views(self) -> list[dict[str, Any]]:
        """Ask every Sentinel about the master, since only the one that leads a failover knows of it at first."""
        views = []
        for sentinel in list(self._pool.sentinel_manager.sentinels):
            if time.monotonic() < self._skip_until.get(sentinel, 0):
                continue
            try:
                views.append(sentinel.sentinel_masters()[self._pool.service_name])
            except RedisTimeoutError:
                self._skip_until[sentinel] = time.monotonic() + SKIP_SILENT_S
            except (RedisError, KeyError):
                continue  # It fails at once, so to ask it next time costs nothing.
        return views
