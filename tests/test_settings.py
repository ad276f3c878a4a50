import operator
import re
from functools import reduce
from pathlib import Path
from unittest.mock import Mock

import pytest
import tomllib

from runtend.detect.all_rules import check_rule_changes, rule_values
from runtend.errors import SettingsError
from runtend.protocol.overrides import leaves
from runtend.protocol.settings import Settings
from runtend.system.home import Home
from runtend.system.settings_file import LiveSettings, load_settings, set_in_file, setting_names
from tests.support.waiting import eventually


@pytest.fixture
def load(tmp_path):
    def load(data=b"", **environ):
        (tmp_path / "runtend.toml").write_bytes(data)
        return load_settings(Home(tmp_path), environ)

    return load


def test_a_file_as_windows_saves_it_just_works(load):
    settings = load(b'\xef\xbb\xbf\r\nmode = "ACT"\r\n\r\n[watch]\r\nfirst_check_s = 3\r\n')
    assert (settings.mode, settings.watch.first_check_s) == ("act", 3)


def test_the_environment_beats_the_file(load):
    settings = load(
        b'mode = "act"\n[watch]\nfirst_check_s = 3',
        RUNTEND_WATCH__FIRST_CHECK_S="5",
        RUNTEND_REDACT__PATTERNS="['a\\d+']",
        RUNTEND_URL="not a setting",
    )
    assert (settings.mode, settings.watch.first_check_s, settings.redact.patterns) == ("act", 5, (r"a\d+",))


@pytest.mark.parametrize(
    ("data", "environ", "named"),
    [
        (b'mdoe = "act"', {}, "unknown setting 'mdoe'; did you mean 'mode'?"),
        (b"[Watch]\nfirst_check_s = 1", {}, "did you mean 'watch'?"),
        (b"first_check_s = 1", {}, "did you mean 'watch.first_check_s'?"),
        (b'mode = "loud"', {}, "bad value for mode"),
        (b"[watch]\nfirst_check_s = -1", {}, "watch.first_check_s"),
        (b"[redact]\npatterns = ['(']", {}, "redact.patterns.0: not a regular expression"),
        (b"mode = act", {}, "line 1"),
        ('mode = "act"'.encode("utf-16"), {}, "not UTF-8"),
        (b"", {"RUNTEND_WATCH__FIRST_CHEK_S": "1"}, "RUNTEND_WATCH__FIRST_CHEK_S: unknown setting"),
        (b"", {"RUNTEND_REDIS_URL": "http://:hunter2@x"}, "redis://"),
        (b"mode = " + b"[" * 2000 + b"]" * 2000, {}, "nested too deeply"),
        (b"mode = " + b"{a = " * 2000 + b"1" + b"}" * 2000, {}, "nested too deeply"),
        (b"[judge.daily_calls" + b".a" * 2000 + b"]", {}, "runtend.toml: "),
        (b"redact.patterns = ['" + b"(" * 2000 + b"a" + b")" * 2000 + b"']", {}, "nested too deeply"),
        (b"redact.patterns = ['a{99999999999}']", {}, "not a regular expression"),
        (b"link.spool_mb = " + b"9" * 5000, {}, "not valid TOML"),
        (b"", {"RUNTEND_LINK__EXCLUDE": "[" * 2000}, "RUNTEND_LINK__EXCLUDE: a value is nested too deeply"),
        (b"", {"RUNTEND_LINK__EXCLUDE": f"[{'9' * 5000}]"}, "write a list"),
        (b"", {"RUNTEND_JUDGE__DAILY_CALLS" + "__A" * 2000: "1"}, "RUNTEND_JUDGE__DAILY_CALLS"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_mistake_gets_one_line_naming_it(load, data, environ, named):
    with pytest.raises(SettingsError, match=re.escape(named)) as caught:
        load(data, **environ)
    assert "\n" not in str(caught.value)
    assert "hunter2" not in str(caught.value)


def test_a_running_monitor_follows_the_file_and_outlasts_a_bad_edit(tmp_path):
    file, live = tmp_path / "runtend.toml", LiveSettings(Home(tmp_path))
    file.write_text('mode = "act"')
    assert live().mode == "act"
    file.write_text("mode = ")
    assert live().mode == "act"


def test_a_running_monitor_reads_the_file_again_once_it_may(tmp_path, monkeypatch):
    file, live = tmp_path / "runtend.toml", LiveSettings(Home(tmp_path))
    file.write_text('mode = "act"')
    with monkeypatch.context() as unreadable:
        unreadable.setattr(Path, "read_text", Mock(side_effect=PermissionError(13, "Permission denied")))
        assert live().mode == "observe"
    eventually(lambda: file.chmod(0o644) or live().mode == "act")


SAMPLE = (Path(__file__).parents[1] / "config/runtend.toml").read_text()
# TOML cannot write that a setting has no value, so the sample gives an example of each of these.
EXAMPLES = {
    *("redis_url", "record_path", "public_url", "flower_url", "signatures", "escalation.destinations"),
    *("judge.base_url", "judge.model", "judge.api_key", "judge.api_key_env"),
}


def every_value(settings):
    check_rule_changes(settings)
    return dict(leaves(settings)) | dict(rule_values(settings))


def not_at_their_default(sample):
    """Raises `KeyError` for a setting that the sample lacks."""
    values = tomllib.loads(re.sub(r"(?m)^#(?=\S)", "", sample))
    for name in setting_names():
        reduce(operator.getitem, name.split("."), values)
    found = every_value(Settings.model_validate(values))
    defaults = every_value(Settings())
    return {name for name in found | defaults if found.get(name) != defaults.get(name)}


def test_the_sample_file_has_every_setting_at_its_default():
    assert not_at_their_default(SAMPLE) == EXAMPLES
    defaults = dict(leaves(Settings()))
    assert [name for name in EXAMPLES if defaults[name] not in (None, {})] == []


@pytest.mark.parametrize(
    ("right", "wrong", "name"),
    [
        ("#halt = false", "#halt = true", "supervisor.halt"),
        ("enabled = true, times = 10", "enabled = true, times = 9", "supervisor.nothing_new.times"),
        ("#notify_over_s = 0", "#notify_over_s = 5", "escalation.notify_over_s"),
        ("#exclude = []", "#exclude = ['/tmp']", "link.exclude"),
        ("{ hidden = true", "{ hidden = false", "surface.families.workflow.hidden"),
    ],
)
def test_a_wrong_value_in_the_sample_is_noticed(right, wrong, name):
    assert not_at_their_default(SAMPLE.replace(right, wrong)) - EXAMPLES == {name}


def test_the_sample_file_sets_nothing_as_it_stands(load):
    assert load(SAMPLE.encode()).model_dump() == Settings().model_dump()


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_a_setting_can_be_written_to_a_file_with_any_line_ends(tmp_path, line_end):
    home = Home(tmp_path)
    home.settings_file.write_bytes(line_end.join(["# mine", "mode = 'act'", ""]).encode())
    set_in_file(home, {"judge.provider": "host"})
    assert (load_settings(home).mode, load_settings(home).judge.provider) == ("act", "host")
    assert "# mine" in home.settings_file.read_text()


def test_the_defaults_that_are_never_validated_would_pass():
    assert Settings.model_validate(Settings.model_construct().model_dump()) == Settings.model_construct()
