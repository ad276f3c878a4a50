import typer


def doctor() -> None:
    """Check the settings, the monitor, a message's round trip, the judge and the adapter."""
    from runtend.doctor import Doctor
    from runtend.home import Home

    healthy = True
    for result in Doctor(Home.from_environment()).examine():
        healthy &= result.ok
        print(f"{'ok' if result.ok else 'FAIL':<5} {result.name}: {result.words}", flush=True)
    raise typer.Exit(0 if healthy else 1)
