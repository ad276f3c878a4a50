"""What the keys ask of the monitor. Each returns the words to show."""

import time

from runtend.protocol.client import MonitorApi
from runtend.protocol.status import WatchSummary
from runtend.protocol.wording.rows import ListRow
from runtend.protocol.wording.session import describe_session
from runtend.protocol.wording.watch import describe_watch

MUTE_S = 3600
LIFTED = 0


def describe(client: MonitorApi, row: ListRow) -> str:
    if isinstance(row.listed, WatchSummary):
        return describe_watch(client.watch(row.listed.id), time.time())
    return describe_session(client.session(row.listed.id), time.time())


def toggle_mute(client: MonitorApi, row: ListRow) -> str:
    listed = row.listed
    own = [mute for mute in listed.mutes if mute.id == listed.id]
    if own:
        for mute in own:
            client.mute(LIFTED, rule=mute.rule, id=listed.id)
        return "Unmuted."
    if any(not mute.rule for mute in listed.mutes):
        return "It is muted with its agent. Unmute that."
    client.mute(MUTE_S, id=listed.id)
    return "Muted for an hour."


def mark_seen(client: MonitorApi, row: ListRow) -> str:
    listed = row.listed
    if not row.standing.needs_attention:
        return "It does not need you, so there is nothing to mark."
    if isinstance(listed, WatchSummary):
        client.mark_watch_seen(listed.id)
        return "Marked as seen."
    client.mark_session_seen(listed.id)
    if listed.needs:
        return "Marked as seen. The agent still waits for you."
    return "Marked as seen."
