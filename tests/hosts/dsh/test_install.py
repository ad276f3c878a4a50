import pytest
import yaml
from typer.testing import CliRunner

from runtend.cli.app import make_app
from runtend.errors import RuntendError

FILES = {
    "block": "# mine\n- id: tools  # keep\n  disabled: true\n- insert: [{id: other, name: x.js}]\n",
    "windows": "\ufeff# mine\r\n\r\n- id: tools\r\n  disabled: true\r\n",
    "json": '[{"id": "tools", "disabled": true}]\n',
    "empty list": "# mine\n[]\n",
    "indented": "---\n  - id: tools\n    disabled: true",
}


@pytest.fixture
def patch(tmp_path, monkeypatch):
    monkeypatch.setenv("DSH_HOME", str(tmp_path))
    return tmp_path / "cordis.patch.yml"


def runtend(*arguments):
    return CliRunner().invoke(make_app(), arguments, catch_exceptions=False).stdout


@pytest.mark.parametrize("text", FILES.values(), ids=FILES)
def test_install_adds_one_row_and_uninstall_gives_the_file_back(patch, text):
    patch.write_bytes(text.encode())
    runtend("install", "dsh", "--mode", "act")
    said = runtend("install", "DSH")
    ours, *theirs = yaml.safe_load(patch.read_bytes())
    assert theirs == yaml.safe_load(text)
    assert ours["insert"][0]["config"]["mode"] == "act"
    assert "Nothing leaves this machine" in said

    runtend("uninstall", "dsh")
    assert patch.read_bytes() == text.encode()
    assert not (patch.parent / "runtend-plugin").exists()


def test_install_says_that_alerts_come_and_what_they_take_to_a_destination(patch, monkeypatch):
    monkeypatch.setenv("RUNTEND_ESCALATION__DESTINATIONS__PHONE", "json://127.0.0.1:9/")
    said = runtend("install", "dsh", "--mode", "observe")
    assert "you are told when an agent waits" in said
    assert "Only alerts leave this machine" in said


def test_a_file_that_we_made_is_removed(patch):
    runtend("install", "dsh")
    runtend("uninstall", "dsh")
    assert not patch.exists()


@pytest.mark.parametrize("text", ["- id: [", "id: tools"])
def test_a_file_that_is_not_a_list_is_left_alone(patch, text):
    patch.write_text(text)
    with pytest.raises(RuntendError, match="nothing was changed"):
        runtend("install", "dsh")
    assert patch.read_text() == text
