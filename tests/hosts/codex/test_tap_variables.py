"""What `install` sets in Codex's settings for the tap, and what `doctor` says of it."""

import sys

import pytest

from runtend.compat import tomllib
from runtend.errors import RuntendError
from runtend.hosts.codex.tap_variables import TapVariables
from runtend.link.processes.taps import copies_folder
from runtend.system.home import Home

UNSANDBOXED = '# mine\nsandbox_mode = "danger-full-access"\n'


@pytest.fixture
def config(tmp_path, monkeypatch):
    monkeypatch.delenv("BASH_ENV", raising=False)
    monkeypatch.delenv("ZDOTDIR", raising=False)
    file = tmp_path / "config.toml"
    file.write_text(UNSANDBOXED)
    return file


@pytest.fixture
def variables(config):
    return TapVariables(config, config.with_name("runtend-plugin"))


def names_in(config):
    return sorted(tomllib.loads(config.read_text())["shell_environment_policy"]["set"])


def test_both_shells_get_it_and_the_file_is_given_back(config, variables):
    variables.add()
    assert names_in(config) == ["BASH_ENV", "ZDOTDIR"]
    assert variables.limits() == []
    variables.remove()
    assert config.read_text().strip() == UNSANDBOXED.strip()


def test_a_variable_in_the_persons_settings_is_kept(config, variables):
    own = f'{UNSANDBOXED}[shell_environment_policy]\nset = {{ BASH_ENV = "/own.sh" }}\n'
    config.write_text(own)
    variables.add()
    assert "you set one yourself" in variables.limits()[0]
    variables.remove()
    assert config.read_text() == own


def test_a_variable_in_the_persons_environment_is_never_hidden_for_long(config, variables, monkeypatch):
    variables.add()
    monkeypatch.setenv("ZDOTDIR", "/own")
    with pytest.raises(RuntendError, match="runtend install codex"):
        variables.limits()
    variables.remove()
    variables.add()
    assert "ZDOTDIR" not in config.read_text()
    assert "you set one yourself" in variables.limits()[0]


def test_on_a_mac_doctor_names_the_folder_that_the_sandbox_must_allow(config, variables, monkeypatch):
    monkeypatch.setattr(sys, "platform", "darwin")
    folder = copies_folder(Home.from_environment())
    config.write_text("")
    variables.add()
    assert variables.limits() == []
    config.write_text(f"{config.read_text()}\n[sandbox_workspace_write]\nexclude_slash_tmp = true\n")
    assert f"add {folder} to sandbox_workspace_write.writable_roots" in variables.limits()[0]
    config.write_text(f"{config.read_text()}writable_roots = ['{folder}']\n")
    assert variables.limits() == []
