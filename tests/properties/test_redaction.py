import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from runtend.link.reading.lines import LineReader
from runtend.link.sessions.raw_events import RawToolResult, parse_event
from runtend.link.sessions.session_events import outgoing
from runtend.text.secrets import MASK, Redactor
from tests.properties.strategies import cuts, split

FAKE = "Zq7FAKEw9Xk2Jv5Qp8Rm3Yt6"
OWN = 'Hn4!FAKE "Gd1\\Wc0#Lb'  # Known only from the environment.
OWN_LINES = "Ty5!FAKE!Ue2\nIo9!FAKE!Pa3"
REDACTOR = Redactor([r"ACME-\w{24}"], {"DB_PASSWORD": OWN, "SIGNING_KEY": OWN_LINES})
FORMS = [
    *("sk-{}", "ghp_{}", "hf_{}", "glpat-{}", "AIza{0}{0}", "eyJ{0}.{0}.{0}", "ACME-{}", "Bearer {}"),
    *("Authorization: Basic {}", "https://me:{}@host/a", "curl -u me:{}", "--api-key {}", "password: {}"),
    *("A_TOKEN={}", 'A_KEY="{}"', "secret='two {}'", '{{"api_key": "{}"}}', '{{"password": "a\\"{}"}}'),
    "curl a \\\n  -X PUT -u me:{}",
    "-----BEGIN PRIVATE KEY-----\n{0}\n{0}\n-----END PRIVATE KEY-----",
]
SECRETS = [*(form.format(FAKE) for form in FORMS), OWN, OWN_LINES]
PLAIN = [
    *("loss=1.9", "step 3/9", "损失", "max_tokens=512", "eos_token=2", "task-runner-for-everything", "the key is"),
    *("https://example.com:8080/a", "9f86d081884c7d65" * 4, "C:\\new\\table", '{"a": "b"}', "--tokenizer gpt2"),
]

plain_lines = st.lists(st.sampled_from(PLAIN), min_size=1, max_size=4).map(" ".join)
# The long ones put a secret beside each cut in a line.
padding = st.sampled_from([0, 0, 0, 1190, 3060, 4080, 9000]).flatmap(lambda size: st.integers(size, size + 12))
borders = st.sampled_from([" ", "\t", "\n", "\r", "\r\n", " \x1b[31m", "\0", " é "])
planted = st.builds(
    lambda before, left, secret, right, after: "." * before + left + secret + right + "." * after,
    *(padding, borders, st.sampled_from(SECRETS), borders, padding),
)


def leaks(text):
    """Under six characters of a secret that is still being written may show."""
    pieces = [
        secret[start : start + 6] for secret in (FAKE, OWN, *OWN_LINES.split()) for start in range(len(secret) - 5)
    ]
    return [piece for piece in pieces if piece in text]


def everything_sent(chunks):
    reader = LineReader(REDACTOR)
    return "\n".join([text for chunk in chunks for text in [*reader.feed(chunk), reader.pending]] + reader.finish())


@settings(max_examples=150)
@given(planted, cuts)
def test_a_secret_in_a_log_survives_no_split(text, cuts):
    assert not leaks(everything_sent(split(text.encode(), cuts)))


@pytest.mark.parametrize("secret", SECRETS)
def test_a_secret_survives_no_pause_in_its_writing(secret):
    sent = everything_sent(bytes([byte]) for byte in f"using {secret} now\n".encode())
    assert not leaks(sent)
    assert MASK in sent


@pytest.mark.parametrize("secret", [form.format(FAKE) for form in FORMS if '\\"' not in form])
def test_a_secret_is_masked_inside_a_json_log_line(secret):
    assert not leaks(everything_sent([json.dumps({"message": f"first\n{secret}\tlast"}).encode()]))


@settings(max_examples=150)
@given(
    planted,
    st.sampled_from(
        [
            lambda text: {"type": "user_message", "text": text},
            lambda text: {"type": "todo", "items": [{"text": text, "status": "pending"}]},
            lambda text: {"output": text},
            lambda text: {"output": [{"type": "text", "text": text}]},
            lambda text: {"input": text},
            lambda text: {"input": {text: "a name can be one too"}},
            lambda text: {"input": {"command": ["bash", "-lc", text]}},
            lambda text: {"input": {"edits": [{"new_string": text}]}},
        ]
    ),
)
def test_a_secret_survives_in_no_part_of_a_session_event(text, place):
    event = outgoing(parse_event({"type": "tool_result", "tool": "edit"} | place(text)), "s", 0, REDACTOR)
    assert not leaks(event.model_dump_json())


@given(st.lists(plain_lines, min_size=1, max_size=6), cuts)
def test_text_with_no_secret_is_unchanged(lines, cuts):
    reader, text = LineReader(REDACTOR), "\n".join(lines)
    assert [line for chunk in split(text.encode(), cuts) for line in reader.feed(chunk)] + reader.finish() == lines
    given = {"command": lines[0], "edits": [{"new": lines[0]}]}
    event = outgoing(RawToolResult(tool="edit", input=given, output=lines[0]), "s", 0, REDACTOR)
    assert (event.output, event.input["command"], json.loads(event.input["edits"])) == (lines[0], *given.values())
