import os
import pty
import subprocess
import sys
import time

import pytest

from runtend.link.sessions.raw_events import RawTurnEnd
from runtend.link.sessions.terminal import Lookout, terminal_of
from runtend.protocol.events import SessionTerminal
from runtend.protocol.session_card import LONG_TURN_S

AN_HOUR_AGO = time.time() - 3600


@pytest.fixture
def terminal():
    keyboard, device = pty.openpty()
    os.utime(device, (AN_HOUR_AGO, AN_HOUR_AGO))
    yield keyboard, device
    os.close(keyboard)
    os.close(device)


def after_a_turn(device, seconds):
    lookout = Lookout(SessionTerminal(device=os.ttyname(device)))
    lookout.hear(RawTurnEnd(awake_s=seconds), AN_HOUR_AGO + seconds)
    return lookout


def press_a_key(keyboard, device):
    os.write(keyboard, b"\n")
    os.read(device, 1)


def test_input_after_a_long_turn_is_a_look_once_and_output_is_none(terminal):
    keyboard, device = terminal
    lookout = after_a_turn(device, LONG_TURN_S + 1)
    os.write(device, b"a spinner")
    assert not lookout.someone_has_looked()
    press_a_key(keyboard, device)
    assert lookout.someone_has_looked()
    assert not lookout.someone_has_looked()


def test_a_look_at_a_short_turn_is_no_news(terminal):
    lookout = after_a_turn(terminal[1], 30)
    press_a_key(*terminal)
    assert not lookout.someone_has_looked()


def test_a_process_gives_its_terminal_and_its_tmux_pane(terminal):
    _, device = terminal
    script = "import os, sys; os.login_tty(int(sys.argv[1])); print(); input()"
    variables = os.environ | {"TMUX": "/tmp/a,b/default,41,0", "TMUX_PANE": "%3"}
    with subprocess.Popen([sys.executable, "-c", script, str(device)], pass_fds=[device], env=variables) as host:
        os.read(terminal[0], 1)
        found = terminal_of(host.pid)
        host.kill()
    assert found == SessionTerminal(device=os.ttyname(device), tmux_socket="/tmp/a,b/default", tmux_pane="%3")
    assert terminal_of(host.pid) is None
