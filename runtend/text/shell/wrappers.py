"""Programs that only start another, such as `sudo`, `uv run` and `bash -c`, and what they start."""

import re
from collections.abc import Sequence
from itertools import dropwhile
from typing import NamedTuple

from runtend.text.shell.command import SimpleCommand, base_name, skip_options

MAX_WRAPPERS = 16


class _Wrapper(NamedTuple):
    with_value: str = ""  # These options take the next word.
    own_operands: int = 0  # This many words come before the command, as the duration of `timeout` does.


_WRAPPERS = {
    "bun x": _Wrapper("-p --package"),
    "bundle exec": _Wrapper(),
    "bunx": _Wrapper("-p --package"),
    "caffeinate": _Wrapper("-t -w"),
    "conda run": _Wrapper("-n --name -p --prefix --cwd"),
    "cross-env": _Wrapper(),
    "doas": _Wrapper("-u -C"),
    "env": _Wrapper("-u --unset -C --chdir"),
    "exec": _Wrapper("-a"),
    "gtimeout": _Wrapper("-s --signal -k --kill-after", own_operands=1),
    "ionice": _Wrapper("-c --class -n --classdata"),
    "mamba run": _Wrapper("-n --name -p --prefix --cwd"),
    "micromamba run": _Wrapper("-n --name -p --prefix --cwd"),
    "nice": _Wrapper("-n --adjustment"),
    "nohup": _Wrapper(),
    "npm exec": _Wrapper("--package -w --workspace"),
    "npx": _Wrapper("-p --package"),
    "pdm run": _Wrapper("-p --project"),
    "pipenv run": _Wrapper(),
    "pipx run": _Wrapper("--spec --python"),
    "pixi run": _Wrapper("-e --environment --manifest-path"),
    "pnpm dlx": _Wrapper("--package"),
    "pnpm exec": _Wrapper("--filter"),
    "poetry run": _Wrapper(),
    "setsid": _Wrapper(),
    "stdbuf": _Wrapper("-i -o -e"),
    "sudo": _Wrapper("-u --user -g --group -D --chdir -p --prompt -C"),
    "taskset": _Wrapper(own_operands=1),
    "time": _Wrapper("-f --format -o --output"),
    "timeout": _Wrapper("-s --signal -k --kill-after", own_operands=1),
    "unbuffer": _Wrapper(),
    "uv run": _Wrapper(
        "--with -w --with-editable --with-requirements -p --python --project --directory --package --extra --group "
        "--only-group --no-group --env-file --index"
    ),
    "uvx": _Wrapper("--from --with -w -p --python"),
    "xvfb-run": _Wrapper("-s --server-args -n --server-num"),
    "yarn dlx": _Wrapper("-p --package"),
}
_SHELLS = {"bash", "sh", "zsh", "dash", "ksh"}
_ASSIGNMENT = re.compile(r"[A-Za-z_]\w*=")


def unwrap(words: Sequence[str]) -> SimpleCommand:
    """Return the command that the words finally start, with the wrappers that were looked through."""
    wrappers: list[str] = []
    while len(wrappers) < MAX_WRAPPERS:
        name = base_name(words[0])
        if name not in _WRAPPERS:
            name = " ".join([name, *words[1:2]])
        if name not in _WRAPPERS:
            break

        wrapper = _WRAPPERS[name]
        arguments = words[len(name.split()) :]
        operands = skip_options(arguments, wrapper.with_value.split())[wrapper.own_operands :]
        inner = list(dropwhile(_ASSIGNMENT.match, operands))
        if not inner:
            break  # A bare `env` is the program itself.
        words = inner
        wrappers.append(name)
    return SimpleCommand(tuple(words), tuple(wrappers))


def script_of(command: SimpleCommand) -> str | None:
    """Return what a shell is given to run, by `-c` or by a here-document."""
    if command.program not in _SHELLS:
        return None
    options = [word for word in command.arguments if re.fullmatch(r"-[a-zA-Z]+", word)]
    # In `-euo pipefail`, the last letter takes a value.
    operands = skip_options(command.arguments, [option for option in options if option[-1] in "oO"])
    if not operands:
        return command.heredoc
    shells_own = command.arguments[: -len(operands)]
    if any("c" in word for word in shells_own if word in options):
        return operands[0]
    return None
