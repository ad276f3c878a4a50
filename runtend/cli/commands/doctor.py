import os

import typer


def doctor() -> None:
    """Check that each part works, and say how to mend it."""
    from runtend.cli.doctor.checks import Doctor, describe_system
    from runtend.system.home import Home

    print(f"ok    system: {describe_system()}", flush=True)
    healthy, home = True, os.path.expanduser("~") + os.sep  # noqa: PTH111 - It does not raise.
    for result in Doctor(Home.from_environment()).examine():
        healthy &= result.ok
        words = result.words.replace(home, f"~{os.sep}")  # A bug report should not name its user.
        print(f"{'ok' if result.ok else 'FAIL':<5} {result.name}: {words}", flush=True)
    raise typer.Exit(0 if healthy else 1)
