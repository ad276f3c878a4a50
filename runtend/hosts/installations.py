"""The adapters that can be installed, by their hosts' names."""

from collections.abc import Callable

from runtend.hosts.claude_code.install import ClaudeCodeInstallation
from runtend.hosts.codex.install import CodexInstallation
from runtend.hosts.dsh.install import DshInstallation

Installation = DshInstallation | ClaudeCodeInstallation | CodexInstallation

INSTALLATIONS: dict[str, Callable[[], Installation]] = {
    "dsh": DshInstallation,
    "claude-code": ClaudeCodeInstallation,
    "codex": CodexInstallation,
}
