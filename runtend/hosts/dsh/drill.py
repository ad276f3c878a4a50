"""For `runtend doctor`: proves that a reminder reaches a model through the installed plugin and the real DSH."""

import os
import re
import secrets
import shutil
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path
from typing import Any

from runtend.core.text import brief
from runtend.errors import RuntendError
from runtend.hosts.dsh import patch_file
from runtend.hosts.dsh.install import Installation
from runtend.hosts.dsh.scripted_model import Call, Request, ScriptedModel
from runtend.link.client import Client

OLDEST = (0, 2, 1)
TRIED = "0.2.1-rc.2"
PATIENCE_S = 20


def check_dsh(client: Client) -> str:
    installation = Installation()
    if not (entry := installation.entry()):
        return "the adapter is not installed; `runtend install dsh` adds it"
    if not installation.is_current() or not Path(entry["config"]["python"]).exists():
        raise RuntendError("the plugin is from another runtend; run `runtend install dsh` again")
    if not (dsh := shutil.which("dsh") or shutil.which("dsh", path=Path(sys.executable).parent)):
        raise RuntendError("found no `dsh` to try the plugin with; put it on PATH")
    version = _call([dsh, "--version"], dict(os.environ)).stdout.strip()
    if tuple(map(int, re.findall(r"\d+", version)[:3])) < OLDEST:
        raise RuntendError(f"DSH {brief(version, 40)} cannot share its jobs' output; upgrade to {TRIED} or later")
    _Drill(entry).run(dsh, client)
    untried = "" if version == TRIED else f" (only {TRIED} is tested)"
    return f"in DSH {version}{untried}, the plugin loaded and a reminder reached a scripted model"


def _call(command: list[str], environ: dict[str, str], cwd: Path | None = None) -> subprocess.CompletedProcess[str]:
    try:
        return subprocess.run(
            command, env=environ, cwd=cwd, stdin=subprocess.DEVNULL, capture_output=True, text=True, timeout=90
        )
    except subprocess.TimeoutExpired:
        raise RuntendError("DSH did not finish in 90 s; see whether `dsh` works by itself") from None


class _Drill:
    def __init__(self, entry: dict[str, Any]) -> None:
        self._entry = entry
        self._marker = secrets.token_hex(4)
        self._session: str | None = None
        self._loaded = self._arrived = False
        self._deadline = 0.0

    def run(self, dsh: str, client: Client) -> None:
        """In a scratch DSH home, so it reads none of the user's sessions and spends none of their credit."""
        with tempfile.TemporaryDirectory() as scratch, ScriptedModel(self._reply) as model:
            self._log = Path(scratch, "drill.log")
            self._log.write_text(f"drill {self._marker}: No space left on device\n")
            row = patch_file.with_row("", self._entry["name"], self._entry["config"] | {"mode": "act"})
            Path(scratch, "cordis.patch.yml").write_text(row, encoding="utf-8")
            environ = os.environ | model.environment | {"DSH_HOME": scratch}
            done = _call([dsh, "--profile", "headless", "runtend's drill"], environ, Path(scratch))
        if self._session:
            with suppress(RuntendError):
                client.call("DELETE", f"/v1/sessions/{self._session}")
        if not self._loaded:
            raise RuntendError(f"the plugin did not load; is RUNTEND_DISABLE set? DSH said: {brief(done.stderr, 300)}")
        if not self._arrived:
            raise RuntendError("the plugin loaded, but no reminder reached the model; check link.exclude")

    def _reply(self, request: Request) -> Call | str:
        if not any(tool.get("name") == "watch_job" for tool in request.body.get("tools", ())):
            return "done"
        if not self._loaded:
            self._loaded, self._session, self._deadline = True, request.session, time.monotonic() + PATIENCE_S
            return Call("watch_job", {"purpose": "runtend doctor's drill", "log_paths": [str(self._log)]})
        self._arrived = any(text.startswith("[runtend] reminder") and self._marker in text for text in request.said)
        if self._arrived or time.monotonic() > self._deadline:
            return "done"
        time.sleep(0.3)
        return Call("watch_status")  # Any call keeps the turn going.
