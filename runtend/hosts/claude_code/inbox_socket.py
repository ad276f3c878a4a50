"""Claude Code's inbox for messages between sessions, which wakes an agent when the mod is barred or cannot."""

import json
import logging
import os
import socket

log = logging.getLogger(__name__)

TIMEOUT_S = 1


def post(text: str) -> bool:
    """Return whether the text was sent. The inbox gives no answer, and the user may have set it to refuse."""
    address = os.environ.get("CLAUDE_CODE_MESSAGING_SOCKET")
    if not address or not hasattr(socket, "AF_UNIX"):
        return False

    lines = [
        {"type": "auth", "token": os.environ.get("CLAUDE_CODE_MESSAGING_TOKEN")},
        {"type": "user", "message": {"role": "user", "content": text}},
    ]
    try:
        with socket.socket(socket.AF_UNIX) as inbox:
            inbox.settimeout(TIMEOUT_S)
            inbox.connect(address)
            inbox.sendall("".join(f"{json.dumps(line)}\n" for line in lines).encode())
    except OSError:
        log.warning("Claude Code's inbox did not take a message", exc_info=True)
        return False
    return True
