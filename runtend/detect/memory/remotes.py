"""One spelling for a repository, whichever of git's URLs reaches it."""

import re
from urllib.parse import unquote, urlsplit

# Git takes `login@host:path` for ssh, if no slash comes before the colon.
_SHORT_FORM = re.compile(
    r"""(?: (?P<login>[^/:]+) @ )?
    (?P<host> \[[^/]+\] | [^/:@]{2,} )  # A single letter would be a Windows drive.
    : (?! : | // )
    (?P<path>.+)""",
    re.VERBOSE,
)
_THIS_MACHINE = ("localhost", "127.0.0.1", "::1")


def address_of(url: str) -> str | None:
    """Return an address such as `github.com/acme/app`, or None if the URL names no repository on a server."""
    try:
        parts = urlsplit(_in_full(url))
    except ValueError:
        return None
    if "@" in parts.path + parts.query + parts.fragment:
        return None  # It may have a password with a slash in it, and nobody can tell where that ends.
    if not parts.hostname or parts.hostname in _THIS_MACHINE:
        return None  # A tunnel can lead anywhere.
    path = unquote(parts.path).strip("/").removesuffix(".git").rstrip("/")
    if not path:
        return None
    if path.startswith("~/"):
        path = _from_home(path.removeprefix("~/"), parts.username)
    # The port is left out, because one server has one for ssh and another for https.
    return f"{parts.hostname}/{path}".lower()


def _in_full(url: str) -> str:
    """Return git's short form for ssh as a URL, and any other as it is."""
    short = _SHORT_FORM.fullmatch(url)
    if not short:
        return url
    path = short["path"]
    if not path.startswith(("/", "~")):
        path = f"~/{path}"
    return f"ssh://{short['login'] or ''}@{short['host']}/{path}"


def _from_home(path: str, login: str | None) -> str:
    """Add the login, since two accounts can each have an `app.git`. On a forge, everyone logs in as `git`."""
    if login and login != "git":
        return f"~{login}/{path}"
    return path
