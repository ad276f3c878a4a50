"""Removes secrets from text before it is spooled."""

from collections.abc import Callable, Iterable, Mapping

import re2

from runtend.compat import possessive_re as re
from runtend.core.text import clip, printable

MASK = "[redacted]"

_SECRET_NAME = r"(?:token|secret|passw(?:or)?d|passphrase|credentials?|(?:api|access|secret|private|account)[_-]?key)"
_QUOTED_OR_WORD = r"""(?:\\?"(?:\\.|[^"\n])++"?|\\?'[^'\n]+'?|[^\s"'&,;]+)"""
# What training code prints beside names like these: `eos_token=2`, `pad_token='<pad>'`, `hub_token=None`.
_PLAIN_VALUE = r"-?\d{1,5}(?:\.\d+)?(?:e[-+]?\d+)?|nan|inf|none|null|true|false|<[^>\s]{1,30}>"
_PLAIN = rf"""(?!\\?["']?(?:{_PLAIN_VALUE})(?:\\?["']|[\s,;)}}]|$))"""
_ASSIGN = r"""(?:\\?["'])?[ \t]{0,40}[=:][ \t]{0,40}"""
_ESCAPED = r"(?<=\\[nrt])"  # In JSON or a repr, a word also starts after `\n`.
_WORD, _NAME = rf"(?:(?<![A-Za-z0-9])|{_ESCAPED})", rf"(?:\b|{_ESCAPED})"

# Each has a hint, without which it cannot match, and a pattern whose group `keep`, if any, is left standing.
_RULES = [
    (
        "_(?:token|secret|key|pass|password|pat)=",
        r"(?P<keep>_(?:TOKEN|SECRET|KEY|PASS|PASSWORD|PAT)=)" + _QUOTED_OR_WORD,
    ),
    (
        rf"{_SECRET_NAME}\W*[=:]",
        # A bare `token:` is a parser's complaint unless a long value follows.
        rf"(?i)(?P<keep>(?!(?<![\w-])token: \S{{0,15}}(?:\s|$)){_SECRET_NAME}{_ASSIGN}){_PLAIN}{_QUOTED_OR_WORD}",
    ),
    (
        rf"--[\pL\pN_-]*{_SECRET_NAME}",
        rf"(?i)(?P<keep>--[\w-]{{0,40}}{_SECRET_NAME}[ \t]+)(?!-){_PLAIN}{_QUOTED_OR_WORD}",
    ),
    (
        "bearer|authorization",
        rf"(?i)(?P<keep>{_NAME}bearer[ \t]+|authorization[^\w\n]{{1,8}}(?:basic|token)[ \t]+)[\w.~+/=-]{{8,}}",
    ),
    ("://.*@", r"(?P<keep>://[^\s/:@]{0,200}:)[^\s/]{1,500}(?=@)"),
    ("hooks.slack.com", r"(?P<keep>hooks\.slack\.com/services/)\S+"),
    ("private key", r"(?P<keep>BEGIN [A-Z ]{0,20}PRIVATE KEY(?: BLOCK)?-----)(?:(?!-----END).)+"),
    ("sk-|[sr]k_(?:live|test)", _WORD + r"(?:sk-[\w-]{16,}|[sr]k_(?:live|test)_\w{16,})"),
    ("ghp_|gho_|ghu_|ghs_|ghr_|github_pat_", r"(?:gh[pousr]_|github_pat_)\w{20,}"),
    ("hf_|npm_|gsk_", _WORD + r"(?:hf|npm|gsk)_[A-Za-z0-9]{20,}"),
    (r"glpat-|xox|pypi-|rt_\S{43}", _NAME + r"(?:glpat-[\w-]{16,}|xox[a-z]-[\w-]{10,}|pypi-[\w-]{50,}|rt_[\w-]{43,})"),
    ("akia|asia|aiza", _NAME + r"(?:A[KS]IA[A-Z0-9]{16}\b|AIza[\w-]{30,})"),
    ("eyj", rf"(?:(?<![\w-])|{_ESCAPED})" + r"eyJ[\w-]{8,}+\.[\w-]{8,}+\.[\w-]*"),
]
_COMPILED = [re.compile(pattern, re.MULTILINE) for _, pattern in _RULES]

# Other programs mean something else by `-u`. A line that starts with a flag may continue a curl from an earlier read.
_CURL_LINE = re.compile(r"^(?:[ \t]*-|.*?curl).*", re.MULTILINE)
_LOGIN = re.compile(r"""((?<!\S)(?:-u|--user)[ =]['"]?[^\s:]{1,200}:)[^\s'"]+""")

_KEY_MARK = re.compile(r"-----(BEGIN|END) [A-Z ]{0,20}PRIVATE KEY")
# A line of a key's body. It is masked on sight, since reading may have begun after the key's first line.
_KEY_BODY = re.compile(
    r"(?<!\S)(?=[^A-Z\s]{0,63}[A-Z])(?=[^g-z\s]{0,63}[g-z])[A-Za-z0-9+/]{64,76}={0,2}$", re.MULTILINE
)
# One quick pass over the text says which of the slow patterns are worth trying.
_HINTS = re2.Set.SearchSet()
for _hint in [*(hint for hint, _ in _RULES), "[a-z0-9+/]{64}"]:
    _HINTS.Add(f"(?i){_hint}")
_HINTS.Compile()
_MAX_KEY_LINES = 120  # More than an 8192-bit key has. A key that never ends must not hide the whole log.
_KEY_REST = re.compile(r"(?<!\S)[A-Za-z0-9+/=]+$")
_UNFINISHED = re.compile(r"(?<=://)\S+$|(?<![\w+/.~-])(?![A-Za-z]?[a-z]*\.*$|[-+\d.e/]*$)[A-Za-z0-9_+/.~-]{6,}$")
_TELLING = 6  # Fewer characters of a secret's start may show.
_SECRET_VARIABLE = re.compile(r"(?:TOKEN|SECRET|PASSWORD|_KEY)$")


class Redactor:
    def __init__(
        self, patterns: Iterable[str] | Callable[[], Iterable[str]] = (), environ: Mapping[str, str] | None = None
    ) -> None:
        """`patterns` are the user's own. A long-lived link gives a function, so that a new one counts at once."""
        self._patterns = patterns if callable(patterns) else lambda: patterns
        # The secrets in our own environment are known exactly, whatever their shape.
        known = {
            part
            for name, value in (environ or {}).items()
            if _SECRET_VARIABLE.search(name) and not value.startswith("/")
            for part in (value, *value.splitlines())  # Its lines may come in separate reads.
            if len(part) >= 8
        }
        self._known = sorted(known, key=len, reverse=True)

    def text(self, text: str) -> str:
        for secret in self._known:
            text = text.replace(secret, MASK)
        for own in self._patterns():
            text = re.sub(own, MASK, text, flags=re.MULTILINE)
        hinted = sorted(_HINTS.Match(text.encode(errors="replace")) or ())
        for pattern in [_COMPILED[index] for index in hinted if index < len(_COMPILED)]:
            text = pattern.sub(rf"\g<keep>{MASK}" if pattern.groupindex else MASK, text)
        if "-u" in text:
            text = _CURL_LINE.sub(lambda line: _LOGIN.sub(rf"\1{MASK}", line[0]), text)
        return _KEY_BODY.sub(MASK, text) if len(_COMPILED) in hinted else text

    @staticmethod
    def is_secret(name: str) -> bool:
        return bool(re.search(f"(?i){_SECRET_NAME}$", name))

    def label(self, text: str, limit: int) -> str:
        """A command, purpose or path, as one bounded line."""
        return clip(self.text(printable(text)), limit)

    def unfinished(self, text: str) -> str:
        """A line that is still being written: its last word may be the start of a secret."""
        for secret in self._known:
            if secret[:_TELLING] in text:
                begun = (secret[:size] for size in range(len(secret), _TELLING - 1, -1))
                if start := next(filter(text.endswith, begun), None):
                    text = text.removesuffix(start) + MASK
        return _UNFINISHED.sub("…", self.text(text))


class LineRedactor:
    """Redacts one source's lines in order, following private keys across them."""

    def __init__(self, redactor: Redactor) -> None:
        self._redactor = redactor
        self._key_lines_left = 0

    def lines(self, lines: list[str]) -> list[str]:
        text = "\n".join(lines)
        if self._key_lines_left or "PRIVATE KEY" in text:
            text = "\n".join(self._without_keys(lines))
        return self._redactor.text(text).split("\n") if lines else []

    def unfinished(self, line: str) -> str:
        return MASK if line and self._key_lines_left else self._redactor.unfinished(line)

    def _without_keys(self, lines: list[str]) -> list[str]:
        kept: list[str] = []
        for line in lines:
            if marks := _KEY_MARK.findall(line):
                if marks[0] == "END" and kept:  # The body's short last line, if its start went unseen.
                    kept[-1] = _KEY_REST.sub(MASK, kept[-1])
                opens = marks[-1] == "BEGIN" and line.rstrip(" \"'\\n").endswith("-----")
                self._key_lines_left = _MAX_KEY_LINES if opens else 0
            elif self._key_lines_left:
                self._key_lines_left -= 1
                line = MASK
            kept.append(line)
        return kept
