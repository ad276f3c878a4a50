import sys


def dashboard() -> None:
    """Print a link that logs you in to the dashboard, and open it. It works once, within two minutes."""
    import webbrowser

    from runtend.cli.connect import connect

    client = connect()
    link = f"{client.target.address()[0]}/login?code={client.call('POST', '/v1/logins')['code']}"
    print(link, flush=True)
    if sys.stdout.isatty():
        webbrowser.open(link)
