"""What a value looks like: a placeholder, code, something a person chose, or something a program generated."""

from string import ascii_lowercase, ascii_uppercase, digits

from runtend.text.secrets.names import Secrecy
from runtend.text.secrets.rule import compiled

_PLACEHOLDER = r"""(?ix)
    -?\d{1,3} | -?\d+\.\d+(?:e[-+]?\d+)? | \d+e[-+]?\d+ | \d{1,4}(?:ms|[smhd%])
  | nan | -?inf | none | null | nil | undefined | true | false | yes | no | on | off | ok | n/a | passed | failed
  | [\^~<>=]{0,2}\d{1,4}\.\d{1,4}\.\d{1,4}(?:-[a-z]+[.\d]*)?                # The version of `jsonwebtoken`.
  | required | optional | missing | unset | set | empty | invalid | expired | present | hidden | enabled | disabled
  | include | same-origin | omit | read | write | inherit                  # Fetch's options, and those of CI.
  | [\W_]{0,3} | [*•.]+ | x{3,}
  | \[?redacted\]? | \[(?:filtered|masked|hidden|secure|pad|unk|cls|sep|mask)\] | \((?:sensitive|known).*
  | <[^>]{1,60}>                                                           # `<your key>`, `<pad>`.
  | \\?\$\{\{.* | \{\{.* | \$\(.* | \#?\{[a-z_.]*\} | %s | %\(\w+\)s | %[a-z_]+%  # Filled in later.
  | \$\{[\w.]+(?::?\?.*|:?-)?\} | \$env:\w+ | (?-i:\$[A-Z][A-Z0-9_]*|\$[a-z_]+) | \$\d | (?-i::[a-z_]+)
  | (?-i:(?:~|\.{1,2})/[\w./-]+ | /(?:[a-z]{2,}|Users)/[\w./@-]+) | [a-z]:\\[\w\\. -]+   # Where it is kept.
  | (?-i:(?:[a-z\d_.-]+/)+[\w-]+\.[a-z]{2,4})
"""
_CODE = r"""(?x)
    [!&*]?[A-Za-z_$]\w*+(?:\??\.|::|->)[A-Za-z_][\w.]*+[(\[]                # `request.form[`.
  | [!&*]?[A-Za-z_]++!?[(\[](?:["'\\]|\)[,;)]*$)                            # `env("A")`, `getpass()`.
  | (?=[A-Za-z]*?[a-z][A-Z_])[A-Za-z_]++[(\[<](?:$|(?!\d).*[)\]>,;]$)       # `getToken(user);`.
  | [a-z_]++\([a-z_][a-z_.]*+(?:\)[,;]?|,)$                                 # `fetch(url)`.
  | (?:Optional|Option|Mapped|Annotated|Column|Field|str|bytes|(?i:n?(?:var)?char))[(\[<]
  | (?:self|this|process|os|env|settings|config|cfg|conf|args|opts|options|req|request|res|response|data|user|props
      |params|var|local|secrets|import|ctx)\??\.[A-Za-z_][A-Za-z_.?]*+\d?[!,;)]*$
  | [A-Za-z_.]+\.\w*(?i:token|password|secret|key)[!,;)]*$
  | (?:str|string|String|int|bool|boolean|number|bytes|any|unknown|Optional|SecretStr|await|new|async|function|lambda
      |typeof|yield|not|if)[,;)|\[\]?]*$
  | [(\[{][(\[{)\]},;]*$ | \(\w*[,:)]
"""
_PLACE_OR_MEASURE = r"""(?x)
    \w+:// | [\w./-]+\.[a-z]{2,4}(?::\d+)*$                                  # A URL, or a file and a line.
  | [(`*] | \#[0-9a-f]{6}$                                                  # An aside, Markdown, or a colour.
  | [\d.,/]+[A-Za-z/%]{1,4}$ | v?\d+\.\d+ | \d{4}-\d\d-                     # `120ms`, a version, or a date.
"""
_DIGIT_OR_SIGN = r"\d|\w[!@#$%^&*+]+\w|\w[!@#$%^&]$"
_ALPHANUMERIC = (ascii_uppercase + ascii_lowercase + digits).encode()
_NOT_ALPHANUMERIC = bytes(set(range(256)) - set(_ALPHANUMERIC))
_KIND_OF_CHARACTER = bytes.maketrans(_ALPHANUMERIC, b"A" * 26 + b"a" * 26 + b"0" * 10)
_UUID = r"(?i)[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}"
_WORD = r"[A-Z]?(?=[a-z]{0,3}[aeiouy])[a-z]{3,}"


def fits(value: str, sureness: Secrecy) -> bool:
    """Return whether a value looks secret enough. The less its name says, the more the value must."""
    if sureness is Secrecy.CERTAIN:
        return is_stated(value)
    if sureness is Secrecy.LIKELY:
        return is_chosen(value)
    return is_generated(value)


def is_placeholder(value: str) -> bool:
    return bool(compiled(_PLACEHOLDER).fullmatch(value))


def is_stated(value: str) -> bool:
    return not is_placeholder(value)


def is_code(word: str) -> bool:
    """Recognise an expression or a type, which stands where a secret would in a program's source."""
    return bool(compiled(_CODE).match(word))


def is_chosen(value: str) -> bool:
    """Recognise a password: one word that mixes letters with digits or signs, and is no name, place or measure."""
    if len(value) < 6 or " " in value or is_placeholder(value):
        return False
    if compiled(_PLACE_OR_MEASURE).match(value):
        return False
    if compiled(r"[A-Za-z]").search(value) and compiled(_DIGIT_OR_SIGN).search(value):
        return True
    return is_random(value)


def is_generated(value: str) -> bool:
    """Recognise a key: it is long, and not made of words. A UUID is more often an id."""
    if not compiled(r"[\w+/=.~:|%-]{16,}").fullmatch(value) or compiled(_UUID).search(value):
        return False
    if compiled(r"(?:[A-Za-z]{2,}-){2,}[0-9a-f]+").fullmatch(value):  # `Linux-node-9f86…` names a cache.
        return False
    for run in compiled(r"[A-Za-z0-9]{16,}").findall(value):
        if len(compiled(r"[A-Za-z]\d").findall(run)) >= 2 and share_of_words(run) < 0.6:
            return True
    return is_random(value)


def is_random(text: str) -> bool:
    """Tell Base62 or Base64 from `aLongNameInCamelCase`: its case changes often, and few words can be read."""
    kinds = text.encode(errors="replace").translate(_KIND_OF_CHARACTER, _NOT_ALPHANUMERIC)
    if len(kinds) < 12:
        return False
    if min(kinds.count(b"A"), kinds.count(b"a")) < len(kinds) / 8:
        return False
    changes = sum(map(kinds.count, (b"Aa", b"A0", b"aA", b"a0", b"0A", b"0a")))
    return changes >= 0.38 * len(kinds) and share_of_words(text) < 0.45


def share_of_words(text: str) -> float:
    return sum(map(len, compiled(_WORD).findall(text))) / len(text)
