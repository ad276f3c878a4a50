"""The command line.

Each command is a short file in `commands/`. One that has more behind it also has a folder of its own name here. The
loose files are what several commands share.
"""

import sys


def main() -> None:
    if sys.argv[1:] == ["status", "--line"]:
        from runtend.cli.status.line import print_line

        print_line()
        return
    if sys.argv[1:2] == ["run"]:
        from runtend.cli.quick_run import run_if_plain

        run_if_plain(sys.argv[2:])
    from runtend.cli.app import run_app

    run_app()
