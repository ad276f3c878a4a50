"""A tmux server of a test's own, in which a program has a real terminal."""

import os
import shlex
import shutil
import subprocess
import tempfile

from tests.support.programs import require
from tests.support.waiting import eventually


class Tmux:
    def __init__(self, environ):
        require(shutil.which("tmux"), "tmux")
        self._folder = tempfile.TemporaryDirectory()  # A socket's path must be short.
        self.socket = f"{self._folder.name}/tmux"
        self._environ = {name: value for name, value in environ.items() if not name.startswith(("TMUX", "NO_COLOR"))}
        self._environ["LANG"] = "C.UTF-8"

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self("kill-server", check=False)
        self._folder.cleanup()

    def __call__(self, *arguments, check=True):
        command = ["tmux", "-u", "-S", self.socket, "-f", os.devnull, *map(str, arguments)]
        return subprocess.run(command, env=self._environ, capture_output=True, text=True, check=check).stdout

    def open(self, *command, width=80, height=24):
        """Run the command in a session of its own."""
        line = f"exec {shlex.join(command)}"
        return Pane(self, self("new-session", "-dP", "-F", "#{pane_id}", "-x", width, "-y", height, line).strip())


class Pane:
    def __init__(self, tmux, name):
        self.tmux = tmux
        self.id = name

    def value(self, name):
        return self.tmux("display-message", "-p", "-t", self.id, f"#{{{name}}}").strip()

    def screen(self, *options):
        return self.tmux("capture-pane", "-p", "-t", self.id, *options)

    def press(self, *keys):
        self.tmux("send-keys", "-t", self.id, *keys)

    def resize(self, width, height):
        self.tmux("resize-window", "-t", self.id, "-x", width, "-y", height)

    def when(self, condition):
        """Return the screen once it meets the condition."""

        def screen_if_met():
            screen = self.screen()
            return condition(screen) and screen

        try:
            return eventually(screen_if_met)
        except AssertionError:
            raise AssertionError(f"the screen stayed:\n{self.screen()}") from None

    def shows(self, *texts):
        return self.when(lambda screen: all(text in screen for text in texts))
