"""Has Codex's shells load the tap. A plugin cannot add to its commands' environment, so Codex's settings do."""

import os
import sys
from pathlib import Path

import tomlkit

from runtend.errors import RuntendError
from runtend.home import Home, write_private
from runtend.hosts.tap.scripts import loading_variables
from runtend.link.processes.taps import copies_folder

_POLICY = "shell_environment_policy"
_SHELLS = {"BASH_ENV": "bash", "ZDOTDIR": "zsh"}


class TapVariables:
    def __init__(self, config_file: Path, plugin: Path) -> None:
        self._file = config_file.resolve()
        self._plugin = plugin

    def add(self) -> None:
        """Codex would put ours in place of a variable of the person's own, so such a shell goes without."""
        config = self._read()
        if config is None:
            return
        for name, value in loading_variables(self._plugin).items():
            if name not in _variables(config) and not self._person_sets(name):
                config.setdefault(_POLICY, {}).setdefault("set", tomlkit.inline_table())[name] = value
        write_private(self._file, tomlkit.dumps(config))

    def remove(self) -> None:
        config = self._read()
        if config is None:
            return
        ours = [name for name, value in _variables(config).items() if name in _SHELLS and self._is_ours(value)]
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
        """Where output behind a filter is not seen, and why."""
        config = self._read() or tomlkit.document()
        limits = []
        for name, shell in _SHELLS.items():
            if not self._is_ours(_variables(config).get(name, "")):
                limits.append(f"nothing behind a filter is seen in {shell}, because you set {name} yourself")
            elif self._person_sets(name):
                raise RuntendError(f"runtend's {name} hides your own from Codex; run `runtend install codex` again")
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

    def _is_ours(self, value: str) -> bool:
        return Path(value).is_relative_to(self._plugin)

    def _person_sets(self, name: str) -> bool:
        value = os.environ.get(name)
        return value is not None and not self._is_ours(value)


def _variables(config: tomlkit.TOMLDocument) -> dict[str, str]:
    return dict(config.get(_POLICY, {}).get("set", {}))


def _sandbox_limits(config: tomlkit.TOMLDocument) -> list[str]:
    if sys.platform != "darwin":
        # The sandbox refuses `getpeername`, so a bash with no shell above it takes itself for a remote one.
        return ["in its sandbox, bash skips BASH_ENV and nothing behind a filter is seen unless a shell started Codex"]
    folder = copies_folder(Home.from_environment())
    if str(folder) in config.get("sandbox_workspace_write", {}).get("writable_roots", []):
        return []
    return [
        "in its sandbox nothing behind a filter is seen, because a command cannot write to runtend's home; "
        f"to allow it, add {folder} to sandbox_workspace_write.writable_roots"
    ]
