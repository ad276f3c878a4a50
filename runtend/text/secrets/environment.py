"""The secrets in our own environment, which are known exactly, whatever their shape."""

from collections.abc import Iterator, Mapping

from runtend.text.secrets.looks import fits, is_chosen, is_generated
from runtend.text.secrets.names import Secrecy, secrecy
from runtend.text.secrets.rules import addresses

_SHORTEST = 8
# Defaults of development databases. They hide nothing, and masking them would hide ordinary words.
_COMMON = ("password", "postgres", "changeme", "localhost", "rabbitmq", "development", "production")


def known_secrets(environ: Mapping[str, str]) -> list[str]:
    """Return the secrets in an environment. The longest comes first, since one may hold another."""
    known = set()
    for name, value in environ.items():
        for secret in _secrets(name, value):
            known.add(secret)
            known.update(secret.splitlines())  # Its lines may come in separate reads.
    telling = [secret for secret in known if len(secret) >= _SHORTEST and secret not in _COMMON]
    return sorted(telling, key=len, reverse=True)


def _secrets(name: str, value: str) -> Iterator[str]:
    if _is_secret(name, value):
        yield value
    if "@" in value:  # The password in `DATABASE_URL` may be printed on its own.
        for rule in addresses.RULES:
            for start, end in rule.find(value):
                if is_chosen(value[start:end]):
                    yield value[start:end]


def _is_secret(name: str, value: str) -> bool:
    sureness = secrecy(name)
    if not sureness or len(value) < _SHORTEST or name.upper() == "PWD":
        return False
    if secrecy(name.lower()) < Secrecy.CERTAIN:  # `MONITOR_KEY=val_loss` must not hide that word everywhere.
        sureness = min(sureness, Secrecy.LIKELY)
    if value.startswith("/"):  # A path, unless it is Base64.
        return is_generated(value) and fits(value, sureness)
    return fits(value, sureness)
