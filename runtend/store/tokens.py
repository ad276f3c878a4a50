"""Bearer tokens and dashboard logins. Only their hashes are stored; they are random, so a plain hash is enough."""

import hashlib
import secrets
from collections.abc import Sequence

from runtend.core.events import Seconds
from runtend.core.status import TokenInfo
from runtend.store import keys
from runtend.store.backend import Backend
from runtend.store.codec import load

LOGIN_S = 14 * 24 * 3600
CODE_S = 120


def _hash(token: str) -> str:
    return hashlib.sha256(token.encode(errors="replace")).hexdigest()


class Tokens:
    def __init__(self, backend: Backend) -> None:
        self._backend = backend

    def add(self, token: str, name: str, *, admin: bool = False) -> None:
        info = TokenInfo(id=_hash(token)[:12], name=name, admin=admin, created_at=self._backend.now())
        self._backend.redis.hsetnx(keys.TOKENS, _hash(token), info.model_dump_json())

    def seed(self, token: str, name: str) -> None:
        """Add a deployment's first admin, unless that token has been here before and was revoked."""
        if not self._backend.redis.sismember(keys.SEEDED, _hash(token)):
            self.add(token, name, admin=True)
            self._backend.redis.sadd(keys.SEEDED, _hash(token))

    def find(self, token: str) -> TokenInfo | None:
        return self.by_hash(_hash(token))

    def find_each(self, tokens: Sequence[str]) -> list[TokenInfo | None]:
        return [load(TokenInfo, stored) for stored in self._backend.redis.hmget(keys.TOKENS, list(map(_hash, tokens)))]

    def charge(self, token: str, costs: Sequence[Seconds]) -> list[Seconds]:
        """Push each of a token's marks ahead by that cost. Returns how far ahead of the clock each then is."""
        return list(map(float, self._backend.run("charge_token", _hash(token), *costs)))

    def by_hash(self, token_hash: str) -> TokenInfo | None:
        return load(TokenInfo, self._backend.redis.hget(keys.TOKENS, token_hash))

    def all(self) -> list[TokenInfo]:
        return sorted(self._stored().values(), key=lambda info: (info.name, info.created_at))

    def revoke(self, ids: set[str]) -> None:
        for token_hash, info in self._stored().items():
            if info.id in ids:
                self._backend.redis.hdel(keys.TOKENS, token_hash)
        self._backend.redis.publish(keys.CHANGES, "/")  # Their open polls wake, and find themselves refused.

    def _stored(self) -> dict[str, TokenInfo]:
        stored = self._backend.redis.hgetall(keys.TOKENS)
        return {token_hash: info for token_hash, text in stored.items() if (info := load(TokenInfo, text))}


class Logins:
    """Logins to the dashboard. Each points at its token, so revoking the token ends it."""

    def __init__(self, backend: Backend) -> None:
        self._redis = backend.redis
        self._tokens = Tokens(backend)

    def with_token(self, token: str) -> str | None:
        """A cookie."""
        return self._new("cookie", _hash(token), LOGIN_S) if self._tokens.find(token) else None

    def new_code(self, token: str) -> str:
        """Good for one login, so that a link in a browser's history is worth nothing."""
        return self._new("code", _hash(token), CODE_S)

    def with_code(self, code: str) -> str | None:
        token_hash = self._redis.getdel(_key("code", code))
        return self._new("cookie", token_hash, LOGIN_S) if token_hash else None

    def find(self, cookie: str) -> TokenInfo | None:
        token_hash = self._redis.get(_key("cookie", cookie))
        return self._tokens.by_hash(token_hash) if token_hash else None

    def end(self, cookie: str) -> None:
        self._redis.delete(_key("cookie", cookie))

    def _new(self, kind: str, token_hash: str, life_s: int) -> str:
        secret = secrets.token_urlsafe(32)
        self._redis.set(_key(kind, secret), token_hash, ex=life_s)
        return secret


def _key(kind: str, secret: str) -> str:
    return keys.LOGIN + _hash(f"{kind} {secret}")
