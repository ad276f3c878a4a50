import sys
import tempfile

import pytest

from runtend.link import privacy
from runtend.protocol.settings import LinkSettings


@pytest.fixture
def tmp(tmp_path, monkeypatch):
    """As on macOS: /tmp is a link, and $TMPDIR is somewhere else."""
    (tmp_path / "private/tmp").mkdir(parents=True)
    (tmp_path / "tmp").symlink_to("private/tmp")
    monkeypatch.setattr(privacy, "MACOS_TMP", str(tmp_path / "tmp"))
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "var/folders/T"))
    return tmp_path / "tmp"


def may_read(path, platform, monkeypatch):
    settings = LinkSettings()
    with monkeypatch.context() as patch:
        patch.setattr(sys, "platform", platform)
        return privacy.agent_may_read(path, "/project", settings)


def test_on_macos_an_agent_may_name_a_log_in_tmp_by_either_name(tmp, monkeypatch):
    assert may_read(tmp / "job.log", "darwin", monkeypatch)
    assert may_read(tmp.resolve() / "job.log", "darwin", monkeypatch)
    assert not may_read(tmp / "job.log", "linux", monkeypatch)


def test_a_link_in_tmp_does_not_lead_out_of_it(tmp, monkeypatch):
    (tmp / "job.log").symlink_to(tmp.parent / "private/notes")
    assert not may_read(tmp / "job.log", "darwin", monkeypatch)


@pytest.mark.parametrize(
    ("value", "disabled"),
    [("1", True), ("true", True), ("YES", True), ("on", True), ("", False), ("0", False), ("False", False)],
)
def test_any_value_that_does_not_say_no_disables_it(value, disabled):
    assert privacy.is_disabled({"RUNTEND_DISABLE": value}) == disabled
