"""The rules in Claude Code's settings that let the agent call our tools without a prompt. A plugin cannot bring any."""

import json
from dataclasses import asdict, dataclass, field
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

from runtend.errors import RuntendError
from runtend.hosts.installing.installation import ToolPermissions
from runtend.system.home import write_private

TOOL_PREFIX = "mcp__plugin_runtend_runtend"  # As a rule, it covers all our tools.
_RULE_LISTS = ("allow", "ask", "deny")


@dataclass
class Added:
    """What we have put in the settings, and so all that we may take out."""

    rules: list[str] = field(default_factory=list)
    keys: list[str] = field(default_factory=list)


class AllowedTools(ToolPermissions):
    def __init__(self, host_home: Path) -> None:
        self.file = host_home / "settings.json"
        self._record = host_home / "runtend-allowed.json"  # It outlives the plugin's folder, which `install` replaces.

    def undecided(self, tools: list[str]) -> list[str]:
        permissions = self._read().get("permissions", {})
        rules = [str(rule) for name in _RULE_LISTS for rule in permissions.get(name, [])]
        return [tool for tool in tools if not any(_covers(rule, tool) for rule in rules)]

    def rule_for(self, tool: str) -> str:
        return _full_name(tool)

    def allow(self, tools: list[str]) -> None:
        settings = self._read()
        added = self._added()
        if "permissions" not in settings:
            added.keys.append("permissions")
        permissions = settings.setdefault("permissions", {})
        if "allow" not in permissions:
            added.keys.append("allow")

        rules = [_full_name(tool) for tool in tools]
        permissions.setdefault("allow", []).extend(rules)
        added.rules += rules
        write_private(self._record, json.dumps(asdict(added)))
        self._write(settings)

    def take_back(self) -> bool:
        added = self._added()
        if not added.rules:
            return False

        settings = self._read()
        permissions = settings.get("permissions", {})
        allowed: list[str] = permissions.get("allow", [])
        kept = [rule for rule in allowed if rule not in added.rules]
        if kept != allowed:
            permissions["allow"] = kept
            if not kept and "allow" in added.keys:
                del permissions["allow"]
            if not permissions and "permissions" in added.keys:
                del settings["permissions"]
            self._write(settings)
        self._record.unlink()
        return kept != allowed

    def _added(self) -> Added:
        try:
            return Added(**json.loads(self._record.read_bytes()))
        except (FileNotFoundError, ValueError, TypeError):  # With no record, every rule is the user's own.
            return Added()

    def _read(self) -> dict[str, Any]:
        try:
            settings: dict[str, Any] = json.loads(self.file.read_bytes().strip() or b"{}")
        except FileNotFoundError:
            return {}
        except ValueError as error:
            raise RuntendError(f"{self.file} is not valid JSON ({error}); mend it, and try again") from None
        if not _is_well_formed(settings):
            raise RuntendError(f"{self.file} does not hold settings with lists of permissions; mend it, and try again")
        return settings

    def _write(self, settings: dict[str, Any]) -> None:
        """Write in the layout that Claude Code's `plugin` commands give the file, so that no other line changes."""
        file = self.file.resolve()  # It may be a link into the user's dotfiles.
        file.touch(mode=0o600)
        mode = file.stat().st_mode
        write_private(file, json.dumps(settings, indent=2, ensure_ascii=False) + "\n")
        file.chmod(mode)


def _full_name(tool: str) -> str:
    return f"{TOOL_PREFIX}__{tool}"


def _covers(rule: str, tool: str) -> bool:
    return rule == TOOL_PREFIX or fnmatchcase(_full_name(tool), rule)


def _is_well_formed(settings: object) -> bool:
    if not isinstance(settings, dict):
        return False
    permissions = settings.get("permissions", {})
    return isinstance(permissions, dict) and all(isinstance(permissions.get(name, []), list) for name in _RULE_LISTS)
