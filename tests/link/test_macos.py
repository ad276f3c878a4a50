"""The Darwin branches, on Linux. macOS's answers here are the documented ones: none was recorded on a Mac."""

import os
import select
import socket
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import psutil
import pytest

from runtend.hosts.codex.daemon import Daemon, DaemonError
from runtend.hosts.terminal.relay.channel import Channel
from runtend.hosts.terminal.relay.outputs import has_lost_its_reader
from runtend.hosts.terminal.relay.ready import ReadySet
from runtend.hosts.trial.scripted_model import ScriptedModel
from runtend.link import desktop, privacy
from runtend.protocol.settings import LinkSettings
from tests.support.waiting import eventually


@pytest.fixture
def osascript(tmp_path, monkeypatch):
    """Notifies, presses that button, and gives osascript's arguments. The real one prints what its script returns."""
    program = tmp_path / "osascript"
    program.write_text('#!/bin/sh\nprintf "%s\\n" "$@" > "$0.said"; read button < "$PERSON"; echo "$button"\n')
    program.chmod(0o755)
    (tmp_path / "home").mkdir()
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setattr(desktop, "sys", SimpleNamespace(platform="darwin"))

    started = []

    def start(*arguments, **options):
        started.append(subprocess.Popen(*arguments, **options))

    def notify(text, button="OK"):
        """With no button the alert stays open, and this gives the function that closes it."""
        person = tmp_path / f"person-{len(started)}"
        os.mkfifo(person)
        monkeypatch.setenv("PERSON", str(person))
        desktop.notify_desktop(text)
        process = started[-1]
        hand = person.open("w")  # This returns once the program has noted its arguments.

        def press(button):
            with hand:
                print(button, file=hand)
            process.wait()

        if button is None:
            return press
        press(button)
        return (tmp_path / "osascript.said").read_text().splitlines()

    monkeypatch.setattr(desktop, "subprocess", SimpleNamespace(Popen=start, DEVNULL=subprocess.DEVNULL))
    return notify


def test_a_notification_is_an_argument_of_osascript_and_never_its_script(osascript):
    *script, text, _ = osascript('--"train.py" failed')
    assert text == '"train.py" failed'
    assert "train.py" not in " ".join(script)


def test_an_alert_opens_until_the_person_has_seen_a_banner_and_doctor_says_which(osascript):
    """Until Script Editor may notify, a banner vanishes and osascript still succeeds.

    Source: https://github.com/cline/cline/issues/3097
    """
    assert "display alert" in " ".join(osascript("first"))
    assert "Script Editor" in desktop.describe_desktop()
    assert "display alert" in " ".join(osascript("second", button="I Saw the Banner"))
    third = " ".join(osascript("third"))
    assert ("display notification (" in third, "display alert" in third) == (True, False)
    assert "alert" not in desktop.describe_desktop()


def test_while_an_alert_is_open_a_notification_is_only_a_banner(osascript):
    press = osascript("first", button=None)
    second = " ".join(osascript("second"))
    press("OK")
    assert "display notification (" in second
    assert "display alert" not in second
    assert "display alert" in " ".join(osascript("third"))


def test_the_scripted_model_does_not_look_up_the_machines_name(monkeypatch):
    """That takes 35 s on some Macs (https://github.com/actions/setup-python/issues/1223)."""
    looked_up = []
    monkeypatch.setattr(socket, "getfqdn", looked_up.append)
    with ScriptedModel(lambda _: "hello"):
        assert looked_up == []


@pytest.mark.parametrize(("battery", "sleeps"), [((80, 3600, False), True), (None, False)])
def test_a_mac_with_a_battery_may_sleep(monkeypatch, battery, sleeps):
    monkeypatch.setattr(psutil, "sensors_battery", lambda: battery)
    assert desktop.may_sleep(LinkSettings()) is sleeps


@pytest.mark.parametrize("spelling", ["caf\u00e9", "CAF\u00c9", "cafe\u0301"])
def test_an_excluded_folder_is_excluded_however_it_is_spelt(tmp_path, monkeypatch, spelling):
    (excluded := tmp_path / "Caf\u00e9").mkdir()
    monkeypatch.setattr(Path, "samefile", lambda *_: True)  # APFS, by default.
    assert privacy.is_under(tmp_path / spelling / "job.log", [excluded])
    assert not privacy.is_under(tmp_path / "cafe" / "job.log", [excluded])


@pytest.mark.skipif(sys.platform != "linux", reason="needs a disk that tells case apart")
def test_on_a_disk_that_tells_case_apart_another_case_is_another_folder(tmp_path):
    for name in ("work", "Work"):
        (tmp_path / name).mkdir()
    assert not privacy.is_under(tmp_path / "Work/job.log", [tmp_path / "work"])


@pytest.fixture
def without_poll(monkeypatch):
    monkeypatch.setattr("runtend.hosts.terminal.relay.ready.CAN_POLL", False)


def test_a_fifo_that_holds_data_is_not_taken_to_have_lost_its_reader(monkeypatch):
    """XNU's `fifo_select` finds a FIFO readable whenever it holds data, however it was opened."""
    monkeypatch.setattr("runtend.hosts.terminal.relay.outlet.sys", SimpleNamespace(platform="darwin"))
    monkeypatch.setattr(select, "select", lambda readers, writers, *_: (readers, writers, []))
    monkeypatch.setattr("runtend.hosts.terminal.relay.ready.CAN_POLL", False)
    reader, writer = os.pipe()
    with os.fdopen(reader, "rb"), os.fdopen(writer, "wb"):
        channel = Channel([writer], lambda _: None)
        os.write(channel.writer, b"result\n")
        channel.job_has_started()
        channel.step(ReadySet.among(*channel.wanted(), 10))
        channel.drain()
        assert (has_lost_its_reader(writer), channel.failed, os.read(reader, 99)) == (False, False, b"result\n")


def test_output_passes_through_a_terminal_that_cannot_be_polled(without_poll):
    ours, theirs = os.openpty()
    with os.fdopen(ours, "rb"), os.fdopen(theirs, "wb"):
        copies = []
        channel = Channel([theirs], copies.append)
        subprocess.run(["echo", "hello"], stdout=channel.writer, check=True)
        channel.step(ReadySet.among(*channel.wanted(), 10))
        channel.drain()
        assert (copies, os.read(ours, 99), channel.is_done) == ([b"hello\n"], b"hello\r\n", True)


def test_our_copy_of_the_jobs_terminal_stays_open_until_its_last_output_is_read():
    """macOS discards what is unread at a terminal's last close (XNU's bsd/kern/tty_dev.c)."""
    ours, theirs = os.openpty()
    with os.fdopen(ours, "rb"), os.fdopen(theirs, "wb"):
        open_at_read = []
        channel = Channel([theirs], lambda _: open_at_read.append(os.isatty(channel.writer)))
        subprocess.run(["echo", "last"], stdout=channel.writer, check=True)
        channel.job_has_started()
        eventually(lambda: select.select([channel.reader], [], [], 0)[0])
        channel.drain()
        assert open_at_read == [True]


def test_a_socket_path_past_the_104_bytes_of_sun_path_only_means_no_daemon(tmp_path):
    with pytest.raises(DaemonError, match="too long"):
        Daemon(tmp_path / ("x" * 110), lambda *_: None)
