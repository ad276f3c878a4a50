"""`runtend dashboard`."""

import sys


def dashboard() -> None:
    """Print a link that logs you in to the dashboard, and open it. It works once, within two minutes."""
    import webbrowser

    from runtend.cli.connect import connect

    client = connect()
    url, _ = client.target.address()
    link = f"{url}/login?code={client.new_login_code()}"
    print(link, flush=True)
    if sys.stdout.isatty():
        webbrowser.open(link)
