"""The shell functions that put a copy in front of the approved filters."""

import shlex
from pathlib import Path

from runtend.hosts.tap.decide import Tap

# The subshell keeps zsh's `pipestatus` the outer pipeline's. Each `||` keeps `pipefail` and `set -e` from acting on
# our parts. Other arguments can come only from a hook of the shell's own. The backslashes get past aliases.
_FUNCTION = """function {name} {{
  case "$*" in
    {approved})
      (
        {{ {copier} || \\builtin true; }} 2>/dev/null | \\command {name} "$@" || \\builtin return
      ) || \\builtin return
      ;;
    *) \\command {name} "$@" ;;
  esac
}}
"""
COPIER_PATH = "/usr/bin:/bin"


def define(taps: list[Tap], prefix: str, *, unlinked: bool) -> str:
    """The copier's text is part of the function, so an upgrade or an uninstall cannot take it from a running job."""
    lines = Path(__file__).with_name("copier.sh").read_text(encoding="utf-8").splitlines()
    script = "\n".join(line for line in lines if line and not line.lstrip().startswith("#"))
    kind = "unlinked" if unlinked else "named"
    words = ["/usr/bin/env", "-i", f"PATH={COPIER_PATH}", "/bin/sh", "-c", script, "runtend-tap", prefix, kind]
    functions = []
    for name in sorted({tap.name for tap in taps}):
        approved = "|".join(shlex.quote(" ".join(tap.filters[0][1:])) for tap in taps if tap.name == name)
        functions.append(_FUNCTION.format(name=name, approved=approved, copier=shlex.join(words)))
    return "".join(functions)
