"""Logins to the dashboard. Each points at its token, so revoking the token ends it."""

import secrets

from runtend.core.status import TokenInfo
from runtend.store import keys
from runtend.store.backend import Backend
from runtend.store.tokens import Tokens, digest

LOGIN_S = 14 * 24 * 3600
CODE_S = 120


class Logins:
    def __init__(self, backend: Backend) -> None:
        self._redis = backend.redis
        self._tokens = Tokens(backend)

    def with_token(self, token: str) -> str | None:
        """A cookie."""
        return self._new("cookie", digest(token), LOGIN_S) if self._tokens.find(token) else None

    def new_code(self, token: str) -> str:
        """Good for one login, so that a link in a browser's history is worth nothing."""
        return self._new("code", digest(token), CODE_S)

    def with_code(self, code: str) -> str | None:
        token_digest = self._redis.getdel(_key("code", code))
        return self._new("cookie", token_digest, LOGIN_S) if token_digest else None

    def find(self, cookie: str) -> TokenInfo | None:
        token_digest = self._redis.get(_key("cookie", cookie))
        return self._tokens.by_digest(token_digest) if token_digest else None

    def end(self, cookie: str) -> None:
        self._redis.delete(_key("cookie", cookie))

    def _new(self, kind: str, token_digest: str, life_s: int) -> str:
        secret = secrets.token_urlsafe(32)
        self._redis.set(_key(kind, secret), token_digest, ex=life_s)
        return secret


def _key(kind: str, secret: str) -> str:
    return keys.LOGIN + digest(f"{kind} {secret}")
