"""Programs that wait for keys."""

import pytest

from tests.support.logs import causes

WORK = "Seeding the tables\n"
FULL_SCREEN, BACK = "\x1b[?1049h", "\x1b[?1049l"

WAITING = {
    "an editor": f'{FULL_SCREEN}\x1b[H~\r\n~\r\n"MERGE_MSG" 6L, 240B\x1b[1;1H',
    "a line editor": "\x1b[?2004hready for a query » ",
    "a pager that keeps the screen": "commit 1\ncommit 2\n:\x1b[K",
    "a pager on a dumb terminal": "WARNING: terminal is not fully functional\n-  (press RETURN)",
    "a manual page": "NAME\n Manual page tar(1) line 1 (press h for help or q to quit)",
    "a database shell": "Type help for help.\nshop=# ",
    "an interpreter": "irb(main):001:0> ",
    "a shell in a container": "root@3f2a1c9d:/app# ",
    "a numbered menu": "Deploy where?\n  1) staging\n  2) production\nYour choice: ",
    "a runner that watches one file": "dotnet watch : Waiting for a file to change before restarting\n",
    "a menu": "Which database?\n  sqlite\n❯ postgres\n  mysql\n",
    "a menu that names its keys": "? Pick a preset: (Use arrow keys)\n> default\n  manual",
    "a menu in a frame": "◆  Framework\n│  ● React\n│  ○ Vue\n└\n",
    "a test runner in watch mode": "Tests: 4 passed, 4 total\nWatch Usage\n › Press Enter to trigger a test run.\n",
    "a compiler in watch mode": "[10:02:11 AM] Found 0 errors. Watching for file changes.\n",
}


@pytest.mark.parametrize("name", WAITING)
def test_a_program_that_waits_for_keys_is_reported_until_it_gets_them(name):
    assert causes(f"starting\n{WAITING[name]}") == ["waiting_for_input"]
    assert causes(f"starting\n{WAITING[name]}{BACK}\x1b[?2004l\n{WORK}") == []


@pytest.mark.parametrize(
    "output",
    [
        "\x1b[?1h\x1b=Restoring packages ",  # Every .NET program begins so.
        "\x1b[?25l❯ Installing\n  › resolving\n  › fetching\n",
        "Is the cache stale?\n  checked 4 files\n  checked 9 files\n",
        "Type checking:",
        "Running feature selection:",
        "Building the index for src/C#",
        "Waiting for changeset to be created..\n",
        "Waiting for changes to propagate\n",
        "A select took long:\n  > scanning orders\n  > scanning users\n",
        "Serving on :8000 (Press CTRL+C to quit)\n",
        FULL_SCREEN + "".join(f"copied part{n}\n" for n in range(300)),  # The editor died without leaving the screen.
    ],
    ids=lambda output: ascii(output[:30]),
)
def test_quiet_work_is_not_taken_for_one(output):
    assert causes(output) == []


@pytest.mark.parametrize("spec", [{"command": "npm run test:watch"}, {"purpose": "keep the tests in watch mode"}])
def test_watch_mode_that_was_asked_for_is_no_trouble(spec):
    assert causes(WAITING["a test runner in watch mode"], **spec) == []
