"""The shell code that puts a copy in front of the approved filters."""

import shlex
from pathlib import Path

from runtend.hosts.tap.decide import Tap
from runtend.hosts.tap.shell import Shell

COPIER_PATH = "/usr/bin:/bin"

# A shell of its own runs this in the filter's place, so none of the person's options, traps or aliases act on it.
# Other arguments than the approved can come only from a hook of the person's shell.
_STAND_IN = """case "$*" in
{cases}
  *) exec {name} "$@" ;;
esac
exec 9>&2 2>/dev/null
{{ {copier} "$runtend_slot" || true; }} 9>&- | exec {name} "$@" 2>&9 9>&-"""
# The `||` keeps an ERR trap from firing twice.
_FUNCTION = 'function {name} {{ {stand_in} "$@" || \\builtin return; }}\n'
# zsh runs a function at a pipeline's end in the command's own shell, where it changes what `set -e` and Ctrl-C do.
_ALIAS = "\\builtin alias {name}={stand_in}\n"


def define(taps: list[Tap], shell: Shell, prefix: str, slot: Path | None, *, unlinked: bool) -> str:
    """Return the definitions. They hold all their code, so an uninstall cannot take it from a running command."""
    copier = _copier(prefix, unlinked=unlinked)
    definitions = []
    for name in sorted({tap.name for tap in taps}):
        cases = _cases([tap for tap in taps if tap.name == name], slot)
        script = _STAND_IN.format(name=name, cases=cases, copier=copier)
        stand_in = shlex.join(["/bin/sh", "-c", script, name])
        if shell.is_zsh:
            definitions.append(_ALIAS.format(name=name, stand_in=shlex.quote(stand_in)))
        else:
            definitions.append(_FUNCTION.format(name=name, stand_in=stand_in))
    return "".join(definitions)


def _cases(taps: list[Tap], slot: Path | None) -> str:
    """Return a case for each approved form. A filter knows only its arguments, and not which job it reads from."""
    cases = []
    for arguments in sorted({tap.arguments for tap in taps}):
        left_in = ""
        if slot and all(tap.may_check for tap in taps if tap.arguments == arguments):
            left_in = str(slot)
        cases.append(f"  {shlex.quote(arguments)}) runtend_slot={shlex.quote(left_in)} ;;")
    return "\n".join(cases)


def _copier(prefix: str, *, unlinked: bool) -> str:
    lines = Path(__file__).with_name("copier.sh").read_text(encoding="utf-8").splitlines()
    script = "\n".join(line for line in lines if line and not line.lstrip().startswith("#"))
    if unlinked:
        kind = "unlinked"
    else:
        kind = "named"
    words = ["/usr/bin/env", "-i", f"PATH={COPIER_PATH}", "/bin/sh", "-c", script, "runtend-tap", prefix, kind]
    return shlex.join(words)
