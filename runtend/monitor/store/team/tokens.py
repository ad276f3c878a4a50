"""Bearer tokens and dashboard logins. Only their hashes are stored; they are random, so a plain hash is enough."""

import hashlib
import secrets
from collections.abc import Sequence
from contextlib import suppress

from redis import ResponseError

from runtend.monitor.store import keys
from runtend.monitor.store.codec import load
from runtend.monitor.store.connection.backend import Backend
from runtend.monitor.store.limits import MAX_MACHINES
from runtend.monitor.store.refs import EVERY_SESSION
from runtend.protocol.events import Seconds
from runtend.protocol.members import ListedToken, StoredToken
from runtend.protocol.status import TokenInfo

LOGIN_S = 14 * 24 * 3600
CODE_S = 120
NOTE_USE_EVERY_S = 60
ID_CHARS = 12


def _hash(token: str) -> str:
    return hashlib.sha256(token.encode(errors="replace")).hexdigest()


def _id(token: str) -> str:
    return _hash(token)[:ID_CHARS]


class Tokens:
    def __init__(self, backend: Backend) -> None:
        self._backend = backend
        # The monitor names its own token at each start. So no stored token is marked, and a former one can be revoked.
        self._own_id: str | None = None
        self._noted_uses: set[tuple[str, str]] = set()
        self._noted_period = 0.0

    def add(self, token: str, name: str, *, admin: bool = False, label: str = "") -> str:
        """Store a token, and return its id."""
        stored = StoredToken(id=_id(token), name=name, admin=admin, label=label, created_at=self._backend.now())
        self._backend.redis.hsetnx(keys.TOKENS, _hash(token), stored.model_dump_json())
        return stored.id

    def add_own(self, token: str, name: str) -> None:
        """Add the token that the monitor's own commands use."""
        self._own_id = self.add(token, name, admin=True)

    def seed(self, token: str, name: str) -> None:
        """Add a deployment's own token, unless that token has been here before and was revoked."""
        self._own_id = _id(token)
        if not self._backend.redis.sismember(keys.SEEDED, _hash(token)):
            self.add(token, name, admin=True)
            self._backend.redis.sadd(keys.SEEDED, _hash(token))

    def note_use(self, token_id: str, machine: str) -> None:
        """Note where and when a token was used, at most once a minute. `machine` is empty if the caller named none."""
        now = self._backend.now()
        period = now // NOTE_USE_EVERY_S
        if period != self._noted_period:
            self._noted_period = period
            self._noted_uses = set()
        if (token_id, machine) in self._noted_uses:
            return
        self._noted_uses.add((token_id, machine))

        # A Redis that is full must still hand out messages.
        with suppress(ResponseError), self._backend.redis.pipeline(transaction=False) as pipeline:
            pipeline.zadd(keys.TOKEN_USES + token_id, {machine: now})
            pipeline.zremrangebyrank(keys.TOKEN_USES + token_id, 0, -MAX_MACHINES - 1)
            pipeline.execute()

    def find(self, token: str) -> TokenInfo | None:
        return self.by_hash(_hash(token))

    def find_each(self, tokens: Sequence[str]) -> list[TokenInfo | None]:
        """Look up the tokens of several batches in one round trip, and note a use of each."""
        hashes = [_hash(token) for token in tokens]
        found = [load(TokenInfo, stored) for stored in self._backend.redis.hmget(keys.TOKENS, hashes)]
        for info in found:
            if info:
                self.note_use(info.id, machine="")
        return found

    def charge(self, token: str, costs: Sequence[Seconds]) -> list[Seconds]:
        """Push each of a token's marks ahead by that cost. Return how far ahead of the clock each then is."""
        return list(map(float, self._backend.run("charge_token", _hash(token), *costs)))

    def by_hash(self, token_hash: str) -> TokenInfo | None:
        return load(TokenInfo, self._backend.redis.hget(keys.TOKENS, token_hash))

    def all(self) -> list[StoredToken]:
        return sorted(self._stored().values(), key=lambda info: (info.name, info.created_at))

    def listed(self) -> list[ListedToken]:
        """Return every token with its latest uses, by which an admin can tell it from the others."""
        tokens = self.all()
        with self._backend.redis.pipeline(transaction=False) as pipeline:
            for token in tokens:
                pipeline.zrevrange(keys.TOKEN_USES + token.id, 0, -1, withscores=True)
            uses_of_each = pipeline.execute()
        return [
            ListedToken(
                **dict(token),
                own=token.id == self._own_id,
                last_used_at=max((at for _, at in uses), default=None),
                machines=[machine for machine, _ in uses if machine],
            )
            for token, uses in zip(tokens, uses_of_each, strict=True)
        ]

    def revoke(self, ids: set[str]) -> None:
        for token_hash, info in self._stored().items():
            if info.id in ids:
                self._backend.redis.hdel(keys.TOKENS, token_hash)
                self._backend.redis.delete(keys.TOKEN_USES + info.id)
        # Their open polls wake, and find themselves refused.
        self._backend.redis.publish(keys.CHANGES, EVERY_SESSION)

    def _stored(self) -> dict[str, StoredToken]:
        """Return the tokens by their hashes."""
        tokens = {}
        for token_hash, stored in self._backend.redis.hgetall(keys.TOKENS).items():
            info = load(StoredToken, stored)
            if info:
                tokens[token_hash] = info
        return tokens


class Logins:
    """Logins to the dashboard. Each points at its token, so revoking the token ends it."""

    def __init__(self, backend: Backend) -> None:
        self._redis = backend.redis
        self._tokens = Tokens(backend)

    def with_token(self, token: str) -> str | None:
        """Log in, and return the cookie, or None if the token is unknown."""
        if self._tokens.find(token):
            return self._new("cookie", _hash(token), LOGIN_S)
        return None

    def new_code(self, token: str) -> str:
        """Return a code that is good for one login, so that a link in a browser's history is worth nothing."""
        return self._new("code", _hash(token), CODE_S)

    def with_code(self, code: str) -> str | None:
        token_hash = self._redis.getdel(_key("code", code))
        if token_hash:
            return self._new("cookie", token_hash, LOGIN_S)
        return None

    def find(self, cookie: str) -> TokenInfo | None:
        token_hash = self._redis.get(_key("cookie", cookie))
        if token_hash:
            return self._tokens.by_hash(token_hash)
        return None

    def end(self, cookie: str) -> None:
        self._redis.delete(_key("cookie", cookie))

    def _new(self, kind: str, token_hash: str, life_s: int) -> str:
        secret = secrets.token_urlsafe(32)
        self._redis.set(_key(kind, secret), token_hash, ex=life_s)
        return secret


def _key(kind: str, secret: str) -> str:
    return keys.LOGIN + _hash(f"{kind} {secret}")
