"""A copy of the monitor that trusts every worker and every task, to show that the invariants can fail."""

import re
import shutil

from tests.support.deployment import CHECKOUT

FENCED = ("claim_check", "common")  # The test of a generation, and that of a token which all commits share.
_FENCE = re.compile(r"^ *if .* ~= ARGV\[\d\].* then return false end$", re.MULTILINE)


def unfenced_copy(folder):
    """Make the copy, and return the folder to put on PYTHONPATH."""
    package = shutil.copytree(CHECKOUT / "runtend", folder / "unfenced/runtend")
    for part in ("tasks", "workers"):
        shutil.copytree(CHECKOUT / part, package / part)
    for script in (package / f"monitor/store/lua/{name}.lua" for name in FENCED):
        text, fences = _FENCE.subn("", script.read_text())
        assert fences == 1, script
        script.write_text(text)
    return str(package.parent)
