"""The command line."""

import sys


def main() -> None:
    if sys.argv[1:2] == ["run"]:
        from runtend.cli.quick_run import run_if_plain

        run_if_plain(sys.argv[2:])
    from runtend.cli.app import run_app

    run_app()
