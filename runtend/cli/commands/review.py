import json
import os
import sys
import time
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from runtend.cli import options

if TYPE_CHECKING:
    from runtend.cli.replay.review import Reviewed
    from runtend.protocol.settings import Settings

DEFAULT_S = 30 * 86400
MAX_WORKERS = 8


def review(
    paths: Annotated[
        list[Path] | None, typer.Argument(metavar="[PATH]...", help="Transcripts or folders. By default, your hosts'.")
    ] = None,
    since: Annotated[
        float | None,
        typer.Option(metavar="DURATION", parser=options.parse_duration, help="By default 30d, or all of a given path."),
    ] = None,
    as_json: options.Json = False,
) -> None:
    """See what runtend would have said in your past sessions.

    It also shows what those stretches cost. It reads them on this machine, and sends nothing anywhere.
    """
    from runtend.cli.replay.history import find_transcripts, host_folders
    from runtend.system.home import Home
    from runtend.system.settings_file import load_settings

    if since or not paths:
        oldest = time.time() - (since or DEFAULT_S)
    else:
        oldest = 0
    reviewed = _read(find_transcripts(paths or [], oldest), load_settings(Home.from_environment()))
    unread = {each.file: each.problem for each in reviewed if each.problem}
    stretches: list[dict[str, Any]] = [
        asdict(s) | {"file": each.file} for each in reviewed for s in each.stretches if s.at >= oldest
    ]
    stretches.sort(key=lambda stretch: -stretch["seconds"])
    totals = {"sessions": len(reviewed) - len(unread), "all_tokens": sum(each.tokens for each in reviewed)}
    totals |= {name: round(sum(stretch[name] for stretch in stretches)) for name in ("seconds", "tokens")}
    totals |= {f"{kind}s": sum(stretch["kind"] == kind for stretch in stretches) for kind in ("loop", "wait")}
    if as_json:
        print(json.dumps({"totals": totals, "stretches": stretches, "unread": unread}, indent=2))
    elif reviewed:
        from runtend.cli.replay.review_text import describe_review

        print(describe_review(totals, stretches, unread))
    else:
        print(f"Found no session in {', '.join(map(str, paths or host_folders()))}. --since 365d looks further back.")


def _read(files: list[Path], settings: "Settings") -> "list[Reviewed]":
    from concurrent.futures import ProcessPoolExecutor
    from functools import partial

    from runtend.cli.replay.review import review_session
    from runtend.text.secrets import Redactor

    work = partial(review_session, settings=settings, redactor=Redactor(settings.redact.patterns, os.environ))
    with ProcessPoolExecutor(min(os.cpu_count() or 1, MAX_WORKERS, len(files) or 1)) as pool:
        try:
            bar = typer.progressbar(
                pool.map(work, files), len(files), "Reading", file=sys.stderr, hidden=not sys.stderr.isatty()
            )
            with bar as done:
                return list(done)
        finally:
            pool.shutdown(cancel_futures=True)
