"""Makes the slot in which a check's whole output is left for its session's link, if that link is there to take it."""

import json
import os
import socket
import sys
import time
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from runtend.hosts.registry import HOSTS
from runtend.link.filtered.layout import TICKET, box_name, box_roots, is_attended, open_own_folder, socket_address

PRIVATE_TEMP = Path("/dev/shm")  # A Linux sandbox that has its own /tmp has its own one of these too.


class _Origin(NamedTuple):
    session: str
    call: str


def attended_boxes(copies_folder: Path, host: str) -> list[Path]:
    """Return the drop boxes of this command's session. `host` is the name of the one that started the shell."""
    session = _origin(host).session
    if not session:
        return []
    name = box_name(copies_folder, session)
    return [root / name for root in box_roots(copies_folder) if _has_a_link(root / name)]


def make_slot(copies_folder: Path, host: str, command: str) -> Path | None:
    boxes = attended_boxes(copies_folder, host)
    ticket = {"command": command, "folder": str(Path.cwd()), "call": _origin(host).call, "began_at": time.time()}
    for box in boxes:
        with suppress(OSError):
            return _new_slot(box, ticket)
    if boxes and sys.platform == "linux":
        with suppress(OSError):
            return _send_private_slot(boxes[0], ticket)
    return None


def _origin(name: str) -> _Origin:
    """Read only that host's own variables, since it may itself have been started by another."""
    for host in HOSTS:
        if host.name == name:
            return _Origin(os.environ.get(host.session_variable, ""), os.environ.get(host.call_variable, ""))
    return _Origin("", "")


def _has_a_link(box: Path) -> bool:
    try:
        os.close(open_own_folder(box.parent))
        return is_attended(open_own_folder(box))
    except OSError:
        return False


def _new_slot(within: Path, ticket: dict[str, object]) -> Path:
    slot = within / os.urandom(8).hex()
    slot.mkdir(mode=0o700)
    draft = slot / "draft"
    draft.write_text(json.dumps(ticket), encoding="utf-8")
    draft.rename(slot / TICKET)
    return slot


def _send_private_slot(box: Path, ticket: dict[str, object]) -> Path:
    """Make the slot inside the sandbox. The link gets its descriptor, which keeps it alive once the sandbox is gone."""
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as link:
        link.setblocking(False)
        link.connect(socket_address(open_own_folder(box)))
        slot = _new_slot(PRIVATE_TEMP, ticket)
        socket.send_fds(link, [bytes.fromhex(slot.name)], [open_own_folder(slot)])
    return slot
