"""The plugin as `dsh plugin add` installs it, with no `runtend install`."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest

from tests.support.dsh import DSH, Dsh
from tests.support.programs import require

pytestmark = [pytest.mark.slow, pytest.mark.host]
ROOT = Path(__file__).parents[3]


def test_the_bundle_finds_runtend_on_the_path_and_offers_its_tools(machine):
    pnpm = require(shutil.which("pnpm", path=ROOT / ".hosts/node_modules/.bin"), "pnpm")
    path = os.pathsep.join([str(Path(pnpm).parent), str(Path(machine.runtend).parent), os.environ["PATH"]])
    dsh = Dsh(
        machine, mode=None, env={"PATH": path, "npm_config_offline": "true", "npm_config_update_notifier": "false"}
    )
    add = [DSH, "plugin", "--profile", "web", "add", str(ROOT / "runtend/hosts/dsh/plugin")]
    added = subprocess.run(add, env=machine.env, cwd=machine.folder, capture_output=True, text=True, timeout=120)
    assert added.returncode == 0, added.stdout + added.stderr
    with dsh:
        agent = dsh.session()
        assert agent.id in agent.call("watch_status")
