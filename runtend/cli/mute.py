import time
from typing import Annotated

import typer

from runtend.cli import options
from runtend.cli.status import find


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
    from runtend.core.mutes import Mute
    from runtend.core.status_text import describe_mute

    client = connect()
    if name:
        scope = {"id": name} if not within and find(client, name) else {"rule": name.lower(), "id": within}
        mutes = client.call("PUT", "/v1/mutes", scope | {"seconds": 0 if off else seconds})
    else:
        mutes = client.call("GET", "/v1/status")["mutes"]
    lines = [f"Muted: {describe_mute(Mute.model_validate(mute), time.time())}" for mute in mutes]
    print("\n".join(lines) or "Nothing is muted.")
