"""A copy of the monitor that trusts every worker and every task, to show that the invariants can fail."""

import shutil

from tests.support.deployment import CHECKOUT

# The line that tests a check's generation and lease, and the one with which every commit tests its token.
FENCES = {
    "claim_check": "if generation ~= sent_for or is_leased then return false end",
    "common": "if redis.call('HGET', lease.record .. ref, lease.token) ~= token then return false end",
}


def unfenced_copy(folder):
    """Make the copy, and return the folder to put on PYTHONPATH."""
    package = shutil.copytree(CHECKOUT / "runtend", folder / "unfenced/runtend")
    for part in ("tasks", "workers"):
        shutil.copytree(CHECKOUT / part, package / part)
    for name, fence in FENCES.items():
        script = package / f"monitor/store/lua/{name}.lua"
        text = script.read_text()
        assert text.count(fence) == 1, script
        script.write_text(text.replace(fence, ""))
    return str(package.parent)
