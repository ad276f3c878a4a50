"""Puts the plugin where every DSH profile finds it."""

import json
import os
import re
import shutil
import sys
from collections.abc import Callable
from importlib.resources import files
from pathlib import Path
from typing import Any, TypeVar

import platformdirs

from runtend.errors import RuntendError
from runtend.hosts.dsh import patch_file
from runtend.hosts.dsh.tools.registry import manifest
from runtend.hosts.dsh.transcript import FORWARDED_ROWS
from runtend.hosts.host import Host
from runtend.hosts.installing.installation import Installation
from runtend.hosts.installing.programs import find_also_beside_python
from runtend.hosts.tap.scripts import scripts
from runtend.protocol.events import Mode
from runtend.system.home import Home, write_private
from runtend.system.interpreter import module_command

T = TypeVar("T")

PATCH_FILE = "cordis.patch.yml"
USUAL_PERMISSIONS = 0o666


class DshInstallation(Installation):
    def __init__(self, host: Host) -> None:
        super().__init__(host)
        dsh_home = host.home()
        desktop = desktop_home()
        if desktop and not os.environ.get(host.home_variable) and not dsh_home.exists():
            dsh_home = desktop

        self.place = dsh_home / PATCH_FILE
        # The plugin is copied, so that DSH still starts if the Python package is removed first.
        self.folder = dsh_home / "runtend-plugin"
        self.next_step = "Restart DSH."
        if desktop and desktop != dsh_home:
            self.next_step += f" DSH Desktop has a home of its own, so repeat this with DSH_HOME={desktop}."

    def install(self, home: Home, mode: Mode | None) -> None:
        config = {"python": sys.executable, "home": str(home.root), "mode": mode}
        patches = self._read_with(lambda text: patch_file.with_row(text, str(self.folder / "index.js"), config))
        self.folder.mkdir(parents=True, exist_ok=True)
        for name, content in _plugin_files(home, sys.executable, self.folder).items():
            (self.folder / name).write_bytes(content)
        self._write(patches)

    def uninstall(self) -> bool:
        had_row = self.installed
        if had_row:
            self._remove_row()
        had_folder = self.folder.exists()
        if had_folder:
            shutil.rmtree(self.folder)
        return had_row or had_folder

    def entry(self) -> dict[str, Any] | None:
        """Return what our row of the patch file inserts."""
        return self._read_with(patch_file.our_entry)

    @property
    def installed(self) -> bool:
        return self.entry() is not None

    @property
    def mode(self) -> Mode | None:
        return self._config().get("mode")

    def executable(self) -> str:
        found = find_also_beside_python(self.host.program)
        if not found:
            raise RuntendError(f"found no `{self.host.program}` on PATH")
        return found

    def is_current(self) -> bool:
        config = self._config()
        python = config.get("python")
        if not python or not Path(python).exists():
            return False
        home = Home(Path(config.get("home", "")))
        for name, content in _plugin_files(home, python, self.folder).items():
            file = self.folder / name
            if not file.exists() or file.read_bytes() != content:
                return False
        return True

    def tap_limits(self) -> list[str]:
        if re.search("[$`~]", os.environ.get("BASH_ENV", "")):
            return ["nothing behind a filter is seen, because your BASH_ENV is a name that bash must expand"]
        if sys.platform == "darwin":
            return ["in its sandbox nothing behind a filter is seen, because a command cannot write to runtend's home"]
        return []

    def _config(self) -> dict[str, Any]:
        entry = self.entry() or {}
        return dict(entry.get("config", {}))

    def _remove_row(self) -> None:
        rest = self._read_with(patch_file.without_row)
        if not rest.strip():
            self.place.unlink()
        elif patch_file.is_list(rest):
            self._write(rest)
        else:  # DSH refuses a file that has only comments.
            self._write(f"{rest}[]\n")

    def _read_with(self, read: Callable[[str], T]) -> T:
        """Return what `read` makes of the patch file's text, and name the file in any error."""
        try:
            if not self.place.exists():
                return read("")
            return read(self.place.read_bytes().decode())
        except (RuntendError, UnicodeDecodeError) as error:
            raise RuntendError(f"{self.place}: {error}; nothing was changed") from None

    def _write(self, text: str) -> None:
        # DSH may be watching the file, so it must never be half written.
        target = self.place.resolve()
        permissions = USUAL_PERMISSIONS
        if target.exists():
            permissions = target.stat().st_mode
        draft = target.with_name(f"{target.name}.runtend")
        draft.touch(mode=permissions)
        draft.write_bytes(text.encode())
        draft.replace(target)


def set_up_bundle() -> None:
    """Write the files that the plugin lacks when `dsh plugin add` has installed it, and print where they are."""
    home = Home.from_environment()
    folder = home.folder("dsh-bundle")
    for name, content in _made_files(home, sys.executable, folder).items():
        write_private(folder / name, content.decode(errors="replace"))
    print(json.dumps({"python": sys.executable, "home": str(home.root), "folder": str(folder)}))


def desktop_home() -> Path | None:
    """Return DSH Desktop's home, which is known by the profile that only DSH Desktop makes."""
    for folder in Path(platformdirs.user_config_dir(roaming=True)).glob("*"):
        if not re.search("(?i)deepseek|dsh", folder.name):
            continue
        for depth in ("", "*/", "*/*/"):
            for profile in folder.glob(f"{depth}profiles/desktop/package.json"):
                return profile.parents[2]
    return None


def _plugin_files(home: Home, python: str, folder: Path) -> dict[str, bytes]:
    shipped = {file.name: file.read_bytes() for file in (files(__package__) / "plugin").iterdir() if file.is_file()}
    return shipped | _made_files(home, python, folder)


def _made_files(home: Home, python: str, folder: Path) -> dict[str, bytes]:
    _, *arguments = module_command("runtend.hosts.dsh")
    tools = manifest() | {"args": arguments, "rowTypes": FORWARDED_ROWS}
    return {"tools.json": json.dumps(tools, indent=2).encode()} | scripts(home, python, folder, "dsh")
