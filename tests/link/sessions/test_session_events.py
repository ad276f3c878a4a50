import json

import pytest

from runtend.link.sending.spool import Spool
from runtend.link.sessions.raw_events import parse_event
from runtend.link.sessions.session_events import outgoing
from runtend.protocol.events import Said
from runtend.text.secrets import MASK, Redactor
from tests.support.secret_forms import FORMS, SPACES

KEY = "sk-" + "a1B2" * 8


def result(**fields):
    return outgoing(parse_event({"type": "tool_result", "tool": "bash", **fields}), "s", 0, Redactor())


def test_secrets_are_masked_before_the_cut():
    event = result(
        input={"command": f"curl -H {KEY}", "password": "hunter22"}, output="x" * 700 + f" {KEY} " + "y" * 9000
    )
    assert "a1B2" not in event.model_dump_json()
    assert "hunter22" not in event.model_dump_json()
    assert len(event.output) <= 1300


def test_edits_that_differ_only_in_the_cut_part_stay_different():
    one, other = (result(input={"content": "x " * 2000 + middle + " y" * 2000}) for middle in ("one", "two"))
    assert one.input == other.input
    assert one.input_sha != other.input_sha


def test_a_full_spool_counts_the_session_events_that_it_drops(tmp_path):
    spool = Spool.create(tmp_path, max_bytes=20_000)
    spool.append(Said(type="user_message", session="s", at=1, text="x" * 1000) for _ in range(100))
    events = [json.loads(row.body) for row in spool.next_batch()[0]]
    assert events[0]["type"] == "missed"
    assert sum(event.get("count", 1) for event in events) == 100


@pytest.mark.parametrize("form", FORMS, ids=lambda form: form.name)
def test_no_form_of_secret_survives_in_a_tool_call(form):
    given = {"command": ["bash", "-lc", form.text], "edits": [{"new_string": form.text}], "content": form.text}
    event = result(input=given, output=form.text)
    for sent in (*event.input.values(), event.output):
        assert not form.leaks(sent), sent
        assert MASK in sent


@pytest.mark.parametrize(
    ("words", "sent"),
    [
        (["deploy", "--password", SPACES, "--fast"], f"deploy --password {MASK} --fast"),
        (["env", f"DB_PASSWORD={SPACES}", "./run"], f"env DB_PASSWORD={MASK} ./run"),
    ],
)
def test_a_secret_with_spaces_among_a_commands_words_is_masked_whole(words, sent):
    assert result(input={"command": words}).input["command"] == sent


def test_an_argument_is_masked_by_its_name():
    event = result(input={"dbPass": "xyzzyplugh", "key": "Enter", "max_tokens": 512})
    assert event.input == {"dbPass": f'{{"dbPass": "{MASK}"}}', "key": "Enter", "max_tokens": "512"}
