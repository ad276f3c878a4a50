"""`runtend review`."""

import json
import os
import shutil
import sys
import time
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from runtend.cli import options

if TYPE_CHECKING:
    from runtend.cli.review.one_file import ReviewedFile
    from runtend.protocol.settings import Settings

DEFAULT_SINCE_S = 30 * 24 * 3600
MAX_WORKERS = 8
NARROWEST = 50
WIDEST = 120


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
    """See where the time of your past sessions went, and what can be mended.

    It reads them on this machine, changes nothing, and sends nothing anywhere.
    """
    from runtend.cli.replay.history import find_transcripts, host_folders
    from runtend.cli.review.summary import sum_up
    from runtend.cli.review.text import describe_review
    from runtend.system.home import Home
    from runtend.system.settings_file import load_settings

    if since or not paths:
        oldest = time.time() - (since or DEFAULT_SINCE_S)
    else:
        oldest = 0
    files = find_transcripts(paths or [], oldest)
    settings = load_settings(Home.from_environment())
    found = sum_up(_read(files, settings), oldest)

    if as_json:
        print(json.dumps(asdict(found), indent=2))
    elif files:
        width = min(max(shutil.get_terminal_size().columns, NARROWEST), WIDEST)
        print(describe_review(found, settings, width))
    else:
        places = ", ".join(str(path) for path in paths or host_folders())
        print(f"Found no session in {places}.")
        if oldest:
            print("Only recent ones were looked for. A longer --since, such as 365d, looks further back.")


def _read(files: list[Path], settings: "Settings") -> "list[ReviewedFile]":
    from concurrent.futures import ProcessPoolExecutor
    from functools import partial

    from runtend.cli.review.one_file import review_file
    from runtend.text.secrets import Redactor

    work = partial(review_file, settings=settings, redactor=Redactor(settings.redact.patterns, os.environ))
    workers = min(os.cpu_count() or 1, MAX_WORKERS, len(files) or 1)
    with ProcessPoolExecutor(workers) as pool:
        try:
            bar = typer.progressbar(
                pool.map(work, files), len(files), "Reading", file=sys.stderr, hidden=not sys.stderr.isatty()
            )
            with bar as done:
                return list(done)
        finally:
            pool.shutdown(cancel_futures=True)  # After Ctrl-C, the files that are left are not read.
