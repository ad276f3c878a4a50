"""Adding and removing destinations, in each way that a person may have written the settings file."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from runtend.cli.notify import destinations_file
from runtend.errors import UsageError
from runtend.system.home import Home
from runtend.system.settings_file import load_settings

FILES = {
    "tables": "[escalation]\ndefault = ['ntfy']\n[escalation.destinations]\nntfy = 'ntfy://a'\n[watch]\n",
    "inner table first": "[escalation.destinations]\nntfy = 'ntfy://a'\n[watch]\n[escalation]\ndefault = ['ntfy']\n",
    "inline": "[escalation]\ndestinations = { ntfy = 'ntfy://a' }\ndefault = ['ntfy']\n",
    "all inline": "escalation = { destinations = { ntfy = 'ntfy://a' }, default = ['ntfy'] }\n",
    "dotted": "escalation.destinations.ntfy = 'ntfy://a'\nescalation.default = ['ntfy']\nlink.laptop = false\n",
    "dotted in a table": "[escalation]\ndestinations.ntfy = 'ntfy://a'\ndefault = ['ntfy']\n",
}


def in_use(home):
    escalation = load_settings(home).escalation
    assert sorted(escalation.destinations) == sorted(escalation.default)
    return {name: url.get_secret_value() for name, url in escalation.destinations.items()}


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
@pytest.mark.parametrize("form", FILES)
def test_the_rest_of_the_file_is_kept(tmp_path, form, line_end):
    home = Home(tmp_path)
    home.settings_file.write_bytes(f"\ufeff# mine\nmode = 'act'\n{FILES[form]}".replace("\n", line_end).encode())
    destinations_file.add(home, "NTFY://b")
    destinations_file.add(home, "ntfy://c", "my.phone")
    assert in_use(home) == {"ntfy": "ntfy://a", "ntfy-2": "NTFY://b", "my.phone": "ntfy://c"}
    destinations_file.remove(home, "ntfy")
    destinations_file.remove(home, "my.phone")
    assert in_use(home) == {"ntfy-2": "NTFY://b"}
    destinations_file.remove(home, "ntfy-2")
    assert (in_use(home), load_settings(home).mode) == ({}, "act")
    assert "# mine" in home.settings_file.read_text()


@pytest.mark.parametrize(
    "text",
    [
        "escalation.notify_over_s = 1800\nmode = 'act'\n",
        "escalation.notify_over_s = 1800\nescalation.open_after_s = 60\nmode = 'act'\n[watch]\n",
        "escalation = { notify_over_s = 1800 }\nmode = 'act'\n",
        "mode = 'act'\n[escalation]\nnotify_over_s = 1800",
    ],
)
def test_the_first_one_goes_beside_other_settings_of_escalation(tmp_path, text):
    home = Home(tmp_path)
    home.settings_file.write_text(text)
    destinations_file.add(home, "ntfy://a")
    assert in_use(home) == {"ntfy": "ntfy://a"}
    assert (load_settings(home).mode, load_settings(home).escalation.notify_over_s) == ("act", 1800)


def test_one_in_the_environment_is_neither_hidden_nor_said_to_be_removed(tmp_path, monkeypatch):
    monkeypatch.setenv("RUNTEND_ESCALATION__DESTINATIONS__NTFY", "ntfy://a")
    assert destinations_file.add(Home(tmp_path), "ntfy://b") == "ntfy-2"
    with pytest.raises(UsageError, match="set in the environment"):
        destinations_file.remove(Home(tmp_path), "ntfy")


def test_several_that_are_added_at_once_are_all_kept(tmp_path):
    urls = {f"ntfy://topic-{number}" for number in range(8)}
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda url: destinations_file.add(Home(tmp_path), url), urls))
    assert set(in_use(Home(tmp_path)).values()) == urls


@pytest.mark.parametrize(
    ("variable", "value", "words"),
    [
        ("RUNTEND_ESCALATION__DEFAULT", '["ntfy"]', "RUNTEND_ESCALATION__DEFAULT names ntfy"),
        ("RUNTEND_ESCALATION__DESTINATIONS__NTFY", "ntfy://b", "set in the environment"),
    ],
)
def test_one_that_the_environment_also_has_stays_in_the_file(tmp_path, monkeypatch, variable, value, words):
    home = Home(tmp_path)
    home.settings_file.write_text(FILES["tables"])
    monkeypatch.setenv(variable, value)
    with pytest.raises(UsageError, match=words):
        destinations_file.remove(home, "ntfy")
    assert home.settings_file.read_text() == FILES["tables"]


@pytest.mark.parametrize("comma", [",", ""])
def test_comments_within_the_list_of_defaults_are_kept(tmp_path, comma):
    home = Home(tmp_path)
    home.settings_file.write_text(FILES["tables"].replace("['ntfy']", f"[\n  # by day\n  'ntfy'{comma} # loud\n]"))
    destinations_file.add(home, "ntfy://b")
    destinations_file.add(home, "ntfy://c")
    destinations_file.remove(home, "ntfy-2")
    assert list(in_use(home)) == ["ntfy", "ntfy-3"]
    assert "# by day" in home.settings_file.read_text()
    assert "# loud" in home.settings_file.read_text()
