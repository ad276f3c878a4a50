import time
from typing import TYPE_CHECKING, Annotated, Any

import typer

from runtend.cli import options
from runtend.cli.commands.status import complete, find
from runtend.errors import RefusedError

if TYPE_CHECKING:
    from runtend.link.connection.client import Client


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
    from runtend.protocol.mutes import MAX_MUTE_S, Mute
    from runtend.protocol.status_text import describe_mute

    if seconds > MAX_MUTE_S:
        raise typer.BadParameter("a mute lasts at most 30d", param_hint="--for")
    client = connect()
    if name:
        mutes = _set(client, name, within, 0 if off else seconds)
    else:
        mutes = client.call("GET", "/v1/status")["mutes"]
    lines = [f"Muted: {describe_mute(Mute.model_validate(mute), time.time())}" for mute in mutes]
    print("\n".join(lines) or "Nothing is muted.")


def _set(client: "Client", name: str, within: str | None, seconds: float) -> Any:
    """A name is a whole id, or else a rule, or else the start of an id."""

    def put(**scope: str | None) -> Any:
        return client.call("PUT", "/v1/mutes", {**scope, "seconds": seconds})

    if within:
        return put(rule=name.lower(), id=within if find(client, within) else complete(client, within) or within)
    if find(client, name):
        return put(id=name)
    # Lifting a mute succeeds for any name, so there the mutes that stand say whether it is a rule.
    if not seconds and all(mute["rule"] != name.lower() for mute in client.call("GET", "/v1/status")["mutes"]):
        return put(id=complete(client, name) or name)
    try:
        return put(rule=name.lower())
    except RefusedError as refusal:
        if refusal.status == 404 and (whole := complete(client, name)):
            return put(id=whole)
        raise
