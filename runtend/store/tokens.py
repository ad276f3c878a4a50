"""Bearer tokens. Only their hashes are stored; they are random, so a plain hash is enough."""

import hashlib
import secrets

from runtend.core.status import TokenInfo
from runtend.store import keys
from runtend.store.backend import Backend


def new_token() -> str:
    return f"rt_{secrets.token_urlsafe(32)}"


def _digest(token: str) -> str:
    return hashlib.sha256(token.encode()).hexdigest()


class Tokens:
    def __init__(self, backend: Backend) -> None:
        self._backend = backend

    def add(self, token: str, name: str, *, admin: bool = False) -> None:
        digest = _digest(token)
        info = TokenInfo(id=digest[:12], name=name, admin=admin, created_at=self._backend.now())
        self._backend.redis.hsetnx(keys.TOKENS, digest, info.model_dump_json())

    def find(self, token: str) -> TokenInfo | None:
        stored = self._backend.redis.hget(keys.TOKENS, _digest(token))
        return TokenInfo.model_validate_json(stored) if stored else None

    def all(self) -> list[TokenInfo]:
        return sorted(self._by_digest().values(), key=lambda info: (info.name, info.created_at))

    def revoke(self, ids: set[str]) -> None:
        for digest, info in self._by_digest().items():
            if info.id in ids:
                self._backend.redis.hdel(keys.TOKENS, digest)

    def _by_digest(self) -> dict[str, TokenInfo]:
        stored = self._backend.redis.hgetall(keys.TOKENS)
        return {digest: TokenInfo.model_validate_json(info) for digest, info in stored.items()}
