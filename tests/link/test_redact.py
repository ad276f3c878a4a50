import pytest

from runtend.link.lines import LineReader
from runtend.link.redact import Redactor

BODY = ["MIIEvQIBADANBgkqhkiG9w0BAQEFAASC" + "FAKEfakeFAKEfake0123456789+/FAKE", "c2hvcnQgZW5k"]
KEY = ["-----BEGIN RSA PRIVATE KEY-----", *BODY, "-----END RSA PRIVATE KEY-----"]

SECRETS = [
    ("using sk-{} now", "ant-api03-fakeFAKE0123456789"),
    ("remote: ghp_{}", "fakeFAKE0123456789fakeFAKE0123456789"),
    ("login hf_{}", "fakeFAKE0123456789fakeFAKE"),
    ("id AKIA{}", "FAKE0123FAKE4567"),
    ("> Authorization: Bearer {}", "abc.def-12345"),
    ("> authorization: Basic {}", "dXNlcjpwYXNzd29yZA=="),
    ("postgres://app:{}@db/main", "hun@ter2"),
    ("redis://:{}@cache", "hunter2"),
    ("export DEPLOY_TOKEN={}", "12345"),
    ("MY_SECRET='{}' ./run", "two words"),
    ('{{"api_key": "{}"}}', "plainvalue"),
    ("password: {}", "swordfish"),
    ("GET /a?access_token={}&b=1", "opaque"),
    ("train --hf-token {} --fast", "opaque"),
    ("curl -u me:{} localhost", "swordfish"),
    ("cookie eyJ{}", "hbGciOiJIUzI1NiJ9.eyJzdWIiOiIxIn0.c2ln"),
    ('{{"private_key": "-----BEGIN PRIVATE KEY-----\\n{}\\n-----END PRIVATE KEY-----"}}', "TUlJRXZR"),
]


def everything_sent(*chunks, redactor=None):
    reader = LineReader(redactor or Redactor())
    return "\n".join(text for chunk in chunks for text in [*reader.feed(chunk.encode()), reader.pending])


@pytest.mark.parametrize(("form", "secret"), SECRETS)
def test_a_secret_is_masked_wherever_a_read_ends(form, secret):
    line = form.format(secret) + "\n"
    for cut in range(len(line)):
        sent = everything_sent(line[:cut], line[cut:])
        assert secret[:9] not in sent, cut
        assert secret[-9:] not in sent, cut
        assert "[redacted]" in sent


@pytest.mark.parametrize(
    "line",
    [
        "max_tokens=512 pad_token='<pad>' eos_token=2 loss_per_token=nan",
        "SyntaxError: unexpected token: identifier",
        "sha256 " + "9f86d081884c7d65" * 4,
        "pip install scikit-learn task-runner-for-everything https://example.com:8080/a",
        "Password:",
    ],
)
def test_ordinary_output_is_left_alone(line):
    assert Redactor().text(line) == line


@pytest.mark.parametrize("first_line_read", [0, 1])
def test_a_private_key_is_masked_even_if_its_start_was_missed(first_line_read):
    lines = [f"{line}\n" for line in KEY[first_line_read:]]
    sent = everything_sent(*(["".join(lines)] if first_line_read else lines), "after\n")
    assert not any(line in sent for line in BODY)
    assert "after" in sent


def test_the_rest_of_a_secret_after_a_gap_is_dropped():
    reader = LineReader(Redactor())
    reader.skip()
    assert reader.feed(b"KEN = hunter2\nnext\n") == ["next"]


def test_the_users_patterns_and_the_environments_secrets_are_masked():
    redactor = Redactor([r"ACME-\d+"], {"WANDB_API_KEY": "0123456789abcdef", "HOME": "/home/somebody"})
    assert redactor.text("ACME-42 0123456789abcdef /home/somebody") == "[redacted] [redacted] /home/somebody"
