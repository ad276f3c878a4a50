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
# A host's own function stays as it is, and one of ours calls it. A bare stage before it would hide the job's signals
# from zsh. It must first accept its arguments here, since a filter that refuses them ends at once.
_AROUND_A_FUNCTION = """if [[ -z $({trials}) ]]; then
  function runtend_{name} {{ {copier} 2>/dev/null | {name} "$@" || \\builtin return; }}
  \\builtin alias {name}=runtend_{name}
fi
"""
_TRIAL = "\\builtin true | {words} 2>&1 >/dev/null || [[ $? == 1 ]] || \\builtin echo refused"


def define(taps: list[Tap], shell: Shell, prefix: str, slot: Path | None, *, unlinked: bool) -> str:
    """Return the definitions. They hold all their code, so an uninstall cannot take it from a running command."""
    copier = _copier(prefix, unlinked=unlinked)
    definitions = []
    for name in sorted({tap.name for tap in taps}):
        own = [tap for tap in taps if tap.name == name]
        if shell.is_hosts_function(name):
            definitions.append(_around_a_function(name, own, copier, slot))
        else:
            definitions.append(_stand_in(name, own, copier, slot, shell))
    return "".join(definitions)


def _stand_in(name: str, taps: list[Tap], copier: str, slot: Path | None, shell: Shell) -> str:
    script = _STAND_IN.format(name=name, cases=_cases(taps, slot), copier=copier)
    stand_in = shlex.join(["/bin/sh", "-c", script, name])
    if shell.is_zsh:
        return _ALIAS.format(name=name, stand_in=shlex.quote(stand_in))
    return _FUNCTION.format(name=name, stand_in=stand_in)


def _around_a_function(name: str, taps: list[Tap], copier: str, slot: Path | None) -> str:
    trials = "; ".join(_TRIAL.format(words=shlex.join(words)) for tap in taps for words in tap.filters)
    return _AROUND_A_FUNCTION.format(name=name, trials=trials, copier=f"{copier} {_slot_word(taps, slot)}")


def _cases(taps: list[Tap], slot: Path | None) -> str:
    cases = []
    for arguments in sorted({tap.arguments for tap in taps}):
        alike = [tap for tap in taps if tap.arguments == arguments]
        cases.append(f"  {shlex.quote(arguments)}) runtend_slot={_slot_word(alike, slot)} ;;")
    return "\n".join(cases)


def _slot_word(alike: list[Tap], slot: Path | None) -> str:
    """Return the copier's last argument. It cannot tell which of these pipelines it is in, so all must be checks."""
    if slot and all(tap.may_check for tap in alike):
        return shlex.quote(str(slot))
    return "''"


def _copier(prefix: str, *, unlinked: bool) -> str:
    lines = Path(__file__).with_name("copier.sh").read_text(encoding="utf-8").splitlines()
    script = "\n".join(line for line in lines if line and not line.lstrip().startswith("#"))
    if unlinked:
        kind = "unlinked"
    else:
        kind = "named"
    words = ["/usr/bin/env", "-i", f"PATH={COPIER_PATH}", "/bin/sh", "-c", script, "runtend-tap", prefix, kind]
    return shlex.join(words)
