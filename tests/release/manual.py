"""The names that a release's manual shows. Only those are promised to keep working."""

import re
import subprocess

from tests.support.release import REPOSITORY

_CODE = re.compile(r"```.*?```|`[^`]+`", re.DOTALL)
_ROUTE = re.compile(r"[A-Z]+ (/\S*)")
# The words with which `surface.py` puts a fact together, as against those that name something.
_GRAMMAR = re.compile(r"^error | is \w+$| may be | takes (?:a|no) value$|argument \d+|> body|> 2\d\d\b|[A-Z]+ /\S*")
_PLACEHOLDERS = {"WATCH", "SESSION", "SUPERVISED"}


class Manual:
    def __init__(self, commit):
        pages = ["README.md", "docs/*.md", "config/runtend.toml"]
        command = ["git", "-C", REPOSITORY, "grep", "-h", "", commit, "--", *pages]
        text = subprocess.check_output(command, text=True)
        settings = re.findall(r"(?m)^#\S.*", text)  # The settings file has each one commented out.
        code = " ".join(_CODE.findall(text) + settings)
        self._names = set(_names(code)) | _PLACEHOLDERS
        self._paths = set(re.findall(r"/[\w/.]+", code.replace("/NAME", "/ID")))

    def shows(self, fact):
        """Return whether the manual has the fact's route, and every name in it."""
        route = _ROUTE.match(fact)
        if route and route[1] not in self._paths:
            return False
        return self._names.issuperset(_names(_GRAMMAR.sub(" ", fact)))


def _names(text):
    return re.findall(r"[\w-]+", text)
