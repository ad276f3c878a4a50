"""Puts the plugin where every DSH profile finds it, and proves that it works."""

import json
import os
import re
import shutil
import sys
from collections.abc import Callable
from importlib.resources import files
from pathlib import Path
from subprocess import CompletedProcess
from typing import Any, TypeVar

import platformdirs

from runtend.errors import RuntendError
from runtend.hosts.dsh import patch_file
from runtend.hosts.dsh.tools.registry import manifest
from runtend.hosts.scripted_model import Call
from runtend.hosts.tap.scripts import scripts
from runtend.hosts.trial import Trial, plain_environment, run_host
from runtend.hosts.versions import Support
from runtend.link.connection.client import Client
from runtend.protocol.events import Mode
from runtend.system.home import Home, write_private
from runtend.system.interpreter import module_command

T = TypeVar("T")


def scripted_environment(model_url: str) -> dict[str, str]:
    return {"DEEPSEEK_BASE_URL": model_url, "DEEPSEEK_API_KEY": "dummy", "DSH_TELEMETRY_DISABLED": "1"}


class DshInstallation:
    support = Support(
        "DSH",
        oldest="0.2.1-rc.2",
        newest="0.2.1-rc.2",
        when_older="it cannot share its jobs' output, so no job is watched",
        can="watch, steer, wake, release a wait, stop, hatch, tool surface",
    )

    def __init__(self) -> None:
        usual = Path("~/.dsh").expanduser()
        desktop = desktop_home()
        named = os.environ.get("DSH_HOME") or (desktop if not usual.exists() else None) or usual
        self.dsh_home = Path(named).expanduser().absolute()
        self.next_step = "Restart DSH."
        if desktop and desktop != self.dsh_home:
            self.next_step += f" DSH Desktop has a home of its own, so repeat this with DSH_HOME={desktop}."
        self.place = self.patch = self.dsh_home / "cordis.patch.yml"
        # A copy, so that DSH still starts if the Python package is removed first.
        self.folder = self.dsh_home / "runtend-plugin"

    def install(self, home: Home, mode: Mode | None) -> None:
        config = {"python": sys.executable, "home": str(home.root), "mode": mode}
        text = self._edited(lambda text: patch_file.with_row(text, str(self.folder / "index.js"), config))
        self.folder.mkdir(parents=True, exist_ok=True)
        for name, content in _plugin_files(home, sys.executable, self.folder).items():
            (self.folder / name).write_bytes(content)
        self._write(text)

    def uninstall(self) -> bool:
        """False if there was nothing to remove."""
        found = self.entry() is not None
        if found:
            text = self._edited(patch_file.without_row)
            if not text.strip():
                self.patch.unlink()
            else:  # DSH refuses a file that has only comments.
                self._write(text if patch_file.is_list(text) else f"{text}[]\n")
        if self.folder.exists():
            shutil.rmtree(self.folder)
            return True
        return found

    def entry(self) -> dict[str, Any] | None:
        return self._edited(patch_file.our_entry)

    @property
    def installed(self) -> bool:
        return self.entry() is not None

    @property
    def mode(self) -> Mode | None:
        mode: Mode | None = (self.entry() or {}).get("config", {}).get("mode")
        return mode

    def executable(self) -> str:
        if not (found := shutil.which("dsh") or shutil.which("dsh", path=Path(sys.executable).parent)):
            raise RuntendError("found no `dsh` on PATH")
        return found

    def is_current(self) -> bool:
        """Whether `install` would write the same today, given the same Python, home and mode."""
        config = (self.entry() or {}).get("config", {})
        python = config.get("python", "")
        files = _plugin_files(Home(Path(config.get("home", ""))), python, self.folder)
        paths = {self.folder / name: content for name, content in files.items()}
        same = all(path.exists() and path.read_bytes() == content for path, content in paths.items())
        return same and bool(python) and Path(python).exists()

    def run_trial(self, client: Client) -> None:
        dsh = self.executable()
        entry = self.entry() or {}

        def launch(scratch: Path, model_url: str) -> CompletedProcess[str]:
            row = patch_file.with_row("", entry["name"], entry["config"] | {"mode": "act"})
            (scratch / "cordis.patch.yml").write_text(row, encoding="utf-8")
            homes = {"HOME": str(Path.home()), "DSH_HOME": str(scratch)}  # It unpacks itself into the first.
            environ = plain_environment() | scripted_environment(model_url) | homes
            return run_host([dsh, "--profile", "headless", "runtend's trial"], environ, scratch)

        Trial(Call).run(launch, client)

    def tap_limits(self) -> list[str]:
        if re.search("[$`~]", os.environ.get("BASH_ENV", "")):
            return ["nothing behind a filter is seen, because your BASH_ENV is a name that bash must expand"]
        if sys.platform == "darwin":
            return ["in its sandbox nothing behind a filter is seen, because a command cannot write to runtend's home"]
        return []

    def _edited(self, edit: Callable[[str], T]) -> T:
        try:
            return edit(self.patch.read_bytes().decode() if self.patch.exists() else "")
        except (RuntendError, UnicodeDecodeError) as error:
            raise RuntendError(f"{self.patch}: {error}; nothing was changed") from None

    def _write(self, text: str) -> None:
        # DSH may be watching the file, so it must never be half written.
        target = self.patch.resolve()
        draft = target.with_name(f"{target.name}.runtend")
        draft.touch(mode=target.stat().st_mode if target.exists() else 0o666)
        draft.write_bytes(text.encode())
        draft.replace(target)


def _plugin_files(home: Home, python: str, folder: Path) -> dict[str, bytes]:
    shipped = {file.name: file.read_bytes() for file in (files(__package__) / "plugin").iterdir() if file.is_file()}
    return shipped | _made_files(home, python, folder)


def _made_files(home: Home, python: str, folder: Path) -> dict[str, bytes]:
    tools = manifest() | {"args": module_command("runtend.hosts.dsh")[1:]}
    return {"tools.json": json.dumps(tools, indent=2).encode()} | scripts(home, python, folder)


def set_up_bundle(home: Home) -> dict[str, str]:
    """For the plugin as `dsh plugin add` installs it, which knows only our command."""
    folder = home.folder("dsh-bundle")
    for name, content in _made_files(home, sys.executable, folder).items():
        write_private(folder / name, content.decode(errors="replace"))
    return {"python": sys.executable, "home": str(home.root), "folder": str(folder)}


def desktop_home() -> Path | None:
    """DSH Desktop's home, known by the profile that only it makes."""
    settings = Path(platformdirs.user_config_dir(roaming=True))
    found = (
        profile.parents[2]
        for folder in settings.glob("*")
        if re.search("(?i)deepseek|dsh", folder.name)
        for pattern in ("", "*/", "*/*/")
        for profile in folder.glob(f"{pattern}profiles/desktop/package.json")
    )
    return next(found, None)
