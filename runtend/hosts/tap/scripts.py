"""The files that a host's shell loads before each command."""

import re
import shlex
from importlib.resources import files
from importlib.util import find_spec
from pathlib import Path

from runtend.hosts.registry import HOSTS
from runtend.link.processes.taps import copies_folder, switch_file
from runtend.system.home import Home

PRELUDE = "tap.sh"
ZSHENV = ".zshenv"
EXPLANATION = (
    "When the agent pipes a job into `tail` or `grep` in a way that a copy cannot change, runtend keeps a private "
    "copy of the job's output while it runs, so that the job can be watched, and tells the agent if a test or build "
    "has failed out of its sight. auto_watch.tap = false turns that off."
)
_ASK = "; ".join(
    [
        "import gc, resource, signal, sys",
        # The command is waiting, and a process that lives for 60 ms has nothing worth collecting.
        "gc.disable()",
        # This ends a Python that is stuck, and the command then runs untapped.
        "signal.alarm(3)",
        # Under `ulimit -f`, Python would cache half a module.
        "sys.dont_write_bytecode = resource.getrlimit(resource.RLIMIT_FSIZE)[0] != resource.RLIM_INFINITY",
        "sys.path += {!r}",
        "from runtend.hosts.tap.ask import main",
        "main()",
    ]
)


def scripts(home: Home, python: str, folder: Path, host: str = "") -> dict[str, bytes]:
    """Return each script that belongs in that folder, by its name. With no `host`, no copy outlasts its pipeline."""
    # -I and -S keep out the job's Python settings, its folder and `site`, so the import path must be spelt out.
    ask = [python, "-I", "-S", "-c", _ASK.format(_import_path())]
    ask += [host, str(copies_folder(home)), str(folder / PRELUDE)]
    values = {
        "ask": shlex.join(ask),
        "switch": shlex.quote(str(switch_file(home))),
        "folder": shlex.quote(str(folder)),
        "prelude": shlex.quote(str(folder / PRELUDE)),
        "setup_scripts": " | ".join(pattern for each in HOSTS for pattern in each.setup_scripts),
        "grep_mark": shlex.quote("".join(each.grep_mark for each in HOSTS if each.name == host)),
    }
    return {PRELUDE: _filled("prelude.sh", values), ZSHENV: _filled("zshenv.sh", values)}


def loading_variables(folder: Path) -> dict[str, str]:
    """Return the environment variables that make bash or zsh load the scripts in that folder."""
    return {"BASH_ENV": str(folder / PRELUDE), "ZDOTDIR": str(folder)}


def _import_path() -> list[str]:
    specs = [find_spec(package) for package in ("runtend", "tree_sitter", "tree_sitter_bash")]
    return sorted({str(Path(spec.origin).parent.parent) for spec in specs if spec and spec.origin})


def _filled(template: str, values: dict[str, str]) -> bytes:
    text = (files(__package__) / template).read_text(encoding="utf-8")
    return re.sub(r"@(\w+)@", lambda found: values[found[1]], text).encode(errors="surrogateescape")
