"""Completion as `--install-completion` sets it up, in real shells at a terminal."""

import os
import pty
import select
import shutil
import subprocess
from contextlib import contextmanager
from pathlib import Path

import pytest

from tests.support.programs import require
from tests.support.waiting import eventually

PROMPT = "ready> "
TYPED_AND_COMPLETED = [
    ("runtend dash", "runtend dashboard"),
    ("runtend memory proj", "runtend memory projects"),
    ("runtend run --quie", "runtend run --quiet-for"),
    ("runtend install codex --mode a", "runtend install codex --mode act"),
    ("runtend --version --he", "runtend --version --help"),
]
FILE_NAMES = [
    ("runtend run -- python tra", "runtend run -- python train.py"),
    ("runtend watch --log tra", "runtend watch --log train.py"),
]


def install_completion(machine, shell):
    """Install completion for a shell, and return the environment to start that shell in."""
    env = machine.env | {"HOME": str(machine.folder), "TERM": "dumb"}
    env["PATH"] = f"{Path(machine.runtend).parent}{os.pathsep}{env['PATH']}"
    for name in ("ZDOTDIR", "XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_CACHE_HOME"):
        env.pop(name, None)
    for name in (".bashrc", ".zshrc"):
        (machine.folder / name).write_text(f"PS1='{PROMPT}'\n")
    # Typer tells the shell from its parent process, and without `exit` the shell would give way to the command.
    done = subprocess.run([shell, "-c", "runtend --install-completion; exit"], env=env, capture_output=True, text=True)
    assert f"{shell} completion installed" in done.stdout, done.stderr
    return env


@contextmanager
def terminal(shell, env, folder):
    """Yield a function that types some keys, and waits until the screen shows some words."""
    ours, theirs = pty.openpty()
    process = subprocess.Popen(
        [shell, "-i"], stdin=theirs, stdout=theirs, stderr=theirs, env=env, cwd=folder, start_new_session=True
    )

    def press(keys, until):
        screen = bytearray()

        def shows():
            if select.select([ours], [], [], 0)[0]:
                screen.extend(os.read(ours, 4096))
            return until.encode() in screen

        os.write(ours, keys.encode())
        return eventually(shows)

    try:
        press("", until=PROMPT)
        yield press
    finally:
        process.kill()
        process.wait()
        os.close(ours)
        os.close(theirs)


@pytest.mark.parametrize("shell", ["bash", "zsh"])
def test_tab_completes_commands_options_and_files(machine, shell):
    require(shutil.which(shell), shell)
    (machine.folder / "train.py").touch()
    with terminal(shell, install_completion(machine, shell), machine.folder) as press:
        for typed, completed in [*TYPED_AND_COMPLETED, *FILE_NAMES]:
            # Ctrl-A goes back to the start, so that the line is printed and not run.
            printed = "".join(f"<{word}>" for word in completed.split())
            assert press(f"{typed}\t\x01printf '<%s>' \n", until=printed)
    assert not machine.local.exists()


@pytest.mark.skipif(not shutil.which("fish"), reason="needs fish")
def test_fish_completes_commands_and_options(machine):
    env = install_completion(machine, "fish")
    for typed, completed in TYPED_AND_COMPLETED:
        offered = subprocess.check_output(["fish", "-c", f"complete --do-complete '{typed}'"], env=env, text=True)
        assert offered.split("\t")[0] == completed.split()[-1]
