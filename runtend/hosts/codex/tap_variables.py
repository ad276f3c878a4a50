"""Has Codex's shells load the tap. A plugin cannot add to its commands' environment, so Codex's settings do."""

import os
import sys
from pathlib import Path

import tomlkit

from runtend.errors import RuntendError
from runtend.hosts.tap.scripts import loading_variables
from runtend.link.processes.taps import copies_folder
from runtend.system.home import Home, write_private

_POLICY = "shell_environment_policy"


class TapVariables:
    def __init__(self, config_file: Path, plugin: Path) -> None:
        self._file = config_file.resolve()
        self._wanted = loading_variables(plugin)

    def add(self) -> None:
        """Add both variables or neither. A shell that loads nothing of ours would pass the other's on to commands."""
        config = self._read()
        if config is None:
            return
        if any(name in _variables(config) or self._person_sets(name) for name in self._wanted):
            return  # Codex would put ours in place of the person's own.
        config.setdefault(_POLICY, {}).setdefault("set", tomlkit.inline_table()).update(self._wanted)
        write_private(self._file, tomlkit.dumps(config))

    def remove(self) -> None:
        config = self._read()
        if config is None:
            return
        ours = [name for name, value in _variables(config).items() if self._wanted.get(name) == value]
        if not ours:
            return
        policy = config.setdefault(_POLICY, {})
        for name in ours:
            del policy["set"][name]
        if not policy["set"]:
            del policy["set"]
        if not policy:
            del config[_POLICY]
        write_private(self._file, tomlkit.dumps(config))

    def limits(self) -> list[str]:
        """Return where output behind a filter is not seen, and why."""
        config = self._read() or tomlkit.document()
        variables = _variables(config)
        if any(variables.get(name) != value for name, value in self._wanted.items()):
            return ["nothing behind a filter is seen, because that needs BASH_ENV and ZDOTDIR and you set one yourself"]
        for name in self._wanted:
            if self._person_sets(name):
                raise RuntendError(f"runtend's {name} hides your own from Codex; run `runtend install codex` again")
        limits = []
        if config.get("features", {}).get("shell_snapshot") is False:
            limits.append("with shell_snapshot off, zsh is a login shell, in which nothing behind a filter is seen")
        if config.get("sandbox_mode") != "danger-full-access":
            limits += _sandbox_limits(config)
        return limits

    def _read(self) -> tomlkit.TOMLDocument | None:
        try:
            return tomlkit.parse(self._file.read_bytes().decode("utf-8-sig"))
        except (FileNotFoundError, ValueError):  # Codex itself names what is wrong with a damaged file.
            return None

    def _person_sets(self, name: str) -> bool:
        return os.environ.get(name) not in (None, self._wanted[name])


def _variables(config: tomlkit.TOMLDocument) -> dict[str, str]:
    return dict(config.get(_POLICY, {}).get("set", {}))


def _sandbox_limits(config: tomlkit.TOMLDocument) -> list[str]:
    if sys.platform != "darwin":
        # The sandbox refuses `getpeername`, so a bash with no shell above it takes itself for a remote one.
        return ["in its sandbox, bash skips BASH_ENV and nothing behind a filter is seen unless a shell started Codex"]
    folder = copies_folder(Home.from_environment())
    sandbox = config.get("sandbox_workspace_write", {})
    if not sandbox.get("exclude_slash_tmp") or str(folder) in sandbox.get("writable_roots", []):
        return []
    return [
        "in its sandbox nothing behind a filter is seen, because a command can write neither to /tmp nor to runtend's "
        "home; "
        f"to allow it, add {folder} to sandbox_workspace_write.writable_roots"
    ]
