"""`runtend mute`."""

import time
from typing import TYPE_CHECKING, Annotated

import typer

from runtend.cli import options
from runtend.errors import NotFoundError

if TYPE_CHECKING:
    from runtend.protocol.client import MonitorApi
    from runtend.protocol.mutes import Mute

LIFTED = 0  # A mute for no time is how the monitor is asked to lift one.


def mute(
    name: Annotated[str | None, typer.Argument(metavar="[RULE|ID]", help="A rule, a watch or a session.")] = None,
    within: Annotated[str | None, typer.Option("--in", metavar="ID", help="Mute the rule there alone.")] = None,
    seconds: Annotated[
        float, typer.Option("--for", metavar="DURATION", parser=options.parse_duration, help="At most 30d.")
    ] = "1h",  # type: ignore[assignment]
    off: Annotated[bool, typer.Option("--off", help="Lift the mute.")] = False,
) -> None:
    """Silence a rule, watch or session for a time. With no name, list your mutes."""
    from runtend.cli.connect import connect
    from runtend.protocol.mutes import MAX_MUTE_S
    from runtend.protocol.wording.phrases import describe_mute

    if seconds > MAX_MUTE_S:
        raise typer.BadParameter("a mute lasts at most 30d", param_hint="--for")
    if off:
        seconds = LIFTED

    client = connect()
    if not name:
        mutes = client.overview().mutes
    elif within:
        mutes = _mute_rule_within(client, name, within, seconds)
    else:
        mutes = _mute_rule_or_id(client, name, seconds)
    lines = [f"Muted: {describe_mute(mute, time.time())}" for mute in mutes]
    print("\n".join(lines) or "Nothing is muted.")


def _mute_rule_within(client: "MonitorApi", rule: str, name: str, seconds: float) -> list["Mute"]:
    from runtend.cli.lookup import whole_id, with_id

    if not with_id(client, name):
        name = whole_id(client, name) or name
    return client.mute(seconds, rule=rule.lower(), id=name)


def _mute_rule_or_id(client: "MonitorApi", name: str, seconds: float) -> list["Mute"]:
    """Take the name for a whole id, or else for a rule, or else for the start of an id."""
    from runtend.cli.lookup import whole_id, with_id

    if with_id(client, name):
        return client.mute(seconds, id=name)

    rule = name.lower()
    # To lift a mute succeeds for any name, so here only the mutes that stand can say whether it is a rule.
    if seconds == LIFTED and not any(mute.rule == rule for mute in client.overview().mutes):
        return client.mute(seconds, id=whole_id(client, name) or name)
    try:
        return client.mute(seconds, rule=rule)
    except NotFoundError:
        whole = whole_id(client, name)
        if not whole:
            raise
        return client.mute(seconds, id=whole)
