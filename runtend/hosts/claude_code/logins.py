"""Whether Claude Code may use an ANTHROPIC_API_KEY that it finds.

A session asks the user before it uses one. `claude -p` does not ask, and bills even a key that the user has declined.
"""

import json
import logging
from collections.abc import Mapping
from enum import Enum
from pathlib import Path
from typing import Any

log = logging.getLogger(__name__)

KEY_VARIABLE = "ANTHROPIC_API_KEY"
REMEMBERED_CHARS = 20  # Claude Code stores the user's answer under the end of the key.


class KeyUse(Enum):
    ALWAYS = "always"
    WITHOUT_A_LOGIN = "without a login"  # The user was never asked, and the key may be all that they have.
    NEVER = "never"


def key_use(environ: Mapping[str, str]) -> KeyUse:
    user_home = Path(environ.get("HOME") or Path.home())
    folder = Path(environ.get("CLAUDE_CONFIG_DIR") or user_home / ".claude")
    state_file = folder / ".config.json"  # An old name, which still goes first.
    if not state_file.exists():
        state_file = Path(environ.get("CLAUDE_CONFIG_DIR") or user_home) / ".claude.json"

    try:
        return _decide(environ, _read(state_file), _read(folder / "settings.json"))
    except (OSError, ValueError, AttributeError, TypeError):
        log.debug("Claude Code's settings cannot be read", exc_info=True)
        return KeyUse.NEVER  # The file that cannot be understood may hold a refusal.


def _decide(environ: Mapping[str, str], state: dict[str, Any], settings: dict[str, Any]) -> KeyUse:
    endings = set()
    for variables in (environ, state.get("env") or {}, settings.get("env") or {}):
        key = variables.get(KEY_VARIABLE)
        if key:
            endings.add(key.strip()[-REMEMBERED_CHARS:])

    answers = state.get("customApiKeyResponses") or {}
    if not endings or endings.intersection(answers.get("rejected") or ()):
        return KeyUse.NEVER
    if endings.issubset(answers.get("approved") or ()):
        return KeyUse.ALWAYS
    if state.get("oauthAccount"):
        return KeyUse.NEVER  # There is a login, even while a locked keychain hides it.
    return KeyUse.WITHOUT_A_LOGIN


def _read(file: Path) -> Any:
    try:
        return json.loads(file.read_bytes().strip() or b"{}")
    except FileNotFoundError:
        return {}
