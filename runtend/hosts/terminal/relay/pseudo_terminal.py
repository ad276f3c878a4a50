"""The terminal that a job writes to in place of the real one."""

import fcntl
import os
import termios
from contextlib import suppress

_INPUT_FLAGS = 0
_OUTPUT_FLAGS = 1
_LOCAL_FLAGS = 3
_CONTROL_CHARACTERS = 6


class PseudoTerminal:
    def __init__(self, real: int) -> None:
        self._real = real
        self.reader, self.writer = os.openpty()
        modes = termios.tcgetattr(real)
        modes[_OUTPUT_FLAGS] &= ~termios.OPOST  # The real terminal does that, once.
        termios.tcsetattr(self.writer, termios.TCSANOW, modes)
        self._modes = termios.tcgetattr(self.reader)
        # A pager looks for its keys on this device first, and on /dev/tty if it may not read it.
        with suppress(OSError):
            os.fchmod(self.writer, 0o200)
        self.resize()

    def resize(self) -> None:
        with suppress(OSError):
            size = fcntl.ioctl(self._real, termios.TIOCGWINSZ, bytes(8))
            fcntl.ioctl(self.reader, termios.TIOCSWINSZ, size)

    def mirror_modes(self) -> None:
        """Copy input modes to the real terminal, where the keys come from. curses sets them on its output device."""
        with suppress(termios.error):
            modes = termios.tcgetattr(self.reader)
            if modes != self._modes:
                self._modes = modes
                real = termios.tcgetattr(self._real)
                for part in (_INPUT_FLAGS, _LOCAL_FLAGS, _CONTROL_CHARACTERS):
                    real[part] = modes[part]
                termios.tcsetattr(self._real, termios.TCSANOW, real)
