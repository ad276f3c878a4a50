"""`runtend doctor`."""

import os

import typer


def doctor() -> None:
    """Check that each part works, and say how to mend it."""
    from runtend.cli.doctor.examination import examine
    from runtend.system.home import Home

    users_folder = os.path.expanduser("~") + os.sep  # noqa: PTH111 - Unlike `Path.home`, it does not raise.
    healthy = True
    for result in examine(Home.from_environment()):
        words = result.words.replace(users_folder, f"~{os.sep}")  # A bug report should not name its user.
        if result.ok:
            print(f"ok    {result.name}: {words}", flush=True)
        else:
            print(f"FAIL  {result.name}: {words}", flush=True)
            healthy = False
    if not healthy:
        raise typer.Exit(1)
