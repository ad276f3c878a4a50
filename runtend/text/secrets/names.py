"""How sure a name makes it that its value is a secret."""

import re
from enum import IntEnum
from functools import lru_cache


class Secrecy(IntEnum):
    NONE = 0
    POSSIBLE = 1  # `key`, `token_cache`: if the value looks generated.
    LIKELY = 2  # `password_backup`: if the value is not just a word or a number.
    CERTAIN = 3  # `DB_PASSWORD`: unless the value is a placeholder or code.


def _set(words: str) -> frozenset[str]:
    return frozenset(words.split())


# Every name with any secrecy holds one of these. `passed`, `tokens` and `author` are too common to look at.
HINT = (
    r"(?:(?i:pass(?:[^eio]|$)|pw|psw|secret|token(?:[^si]|$)|key(?:[^wbe]|$)|cred(?:s|ential)|auth(?:[^oe]|$)"
    r"|salt|pepper|psk|jwt|bearer|hmac|sess(?:ion)?id|[._]sid|session[\"']?[=:]|cookie|mnemonic|webhook|_pat\b)"
    r"|_PIN\b|TOKENS|密码|密钥|口令|令牌)"
)

_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|密码|密钥|口令|令牌")
_FILE = re.compile(r"\.(?:[cm]?[jt]sx?|py|go|rb|rs|java|kt|php|cs|c|h|cpp|sh|md|txt|log|json|ya?ml|toml|html|vue|sql)$")

# These count at the end of a word too, as in `PGPASSWORD`.
_ENDINGS = ("password", "passwd", "passphrase", "secret", "apikey", "accesskey", "secretkey", "privatekey", "authkey")
_SECRETS = _set("""
    passcode pwd pswd psw pw psk credential credentials creds mnemonic privkey appkey masterkey licensekey
    sshpass requirepass masterauth storepass keypass srcstorepass deststorepass dbpass pgpass rootpass adminpass
    userpass smtppass dbpwd dbpw bindpw rootpw sessionid jsessionid phpsessid 密码 密钥 口令 令牌
""")
# Secrets, or something else altogether.
_DOUBTFUL = _set("auth salt pepper jwt bearer hmac sid session cookie webhook secrets passwords tokens keys pat pin")
# At the end of an environment variable's name, these leave no doubt.
_VARIABLE_ENDINGS = _set("key keys auth salt pepper pat pin jwt secrets passwords")

_SECRET_KEYS = _set("""
    api access secret private priv account signing sign encryption encrypt crypto master license licence app
    application client auth shared preshared subscription session service admin ssh deploy hmac jwt storage consumer
    write role server aes tls unseal recovery root webhook functions integration routing
""")
_OTHER_KEYS = _set("""
    public pub publishable primary foreign sort partition hash range cache idempotency object row unique lookup
    group index translation query map project issue host gpg meta ctrl shift alt hot state lock dedup
""")
_OTHER_TOKENS = _set("""
    eos bos pad unk sep cls mask per stop start end special first last next prev current unexpected cancellation
    cancel page continuation image video vision audio begin eot eod new
""")
_OTHER_PASSES = _set("""
    first second third last next single multi one two forward backward render compiler by to must should will did
    all test tests check checks proxy fastcgi uwsgi low high band per full final
""")
# A name that starts with one of these counts something or switches it.
_SWITCHES = _set("num n max min total avg mean is has use enable disable allow show hide no skip ask needs")
# And one of these names an error: `InvalidToken: Signature verification failed`.
_COMPLAINTS = _set("invalid bad expired missing unknown malformed wrong incorrect")
# After a secret word, these leave it the secret itself: `SECRET_KEY_BASE`, `client-key-data`.
_SAME_THING = _set("""
    base data value val string str text plain plaintext raw hex b encoded encrypted hash digest confirm confirmation
    old new prod production dev staging live test primary secondary v
""")
# After a secret word, these make it something about the secret: `PASSWORD_FILE`, `token_type`.
_ABOUT = _set("""
    file files filename path dir directory folder url uri endpoint host port name names id ids arn ref type kind
    length len size count limit min max ttl timeout expiry expires expire expiration lifetime age at time days
    policy required enabled disabled mode method provider manager store header prefix field label error
    message reset regex pattern format version algorithm rounds stdin env var source usage rate budget username
    email domain issuer audience scope scopes helper sock command cmd authentication encryption strength status
    input placeholder hint prompt class location region
""")
# These may also say whose secret it is: `API_KEY_SERVICE`.
_ABOUT_OR_OWNER = _set("backend service user")
# `DB_TEST_PASS` and `HASH_KEY` may hold a secret, though `test_pass` and `hash_key` do not.
_LOOSE_VARIABLE = re.compile(r"[A-Z\d_]+(?:(?<!BY)(?<!COM)PASS|(?<!PUBLIC)_KEY|_COOKIE)")


@lru_cache(maxsize=2048)
def secrecy(name: str) -> Secrecy:
    if _LOOSE_VARIABLE.fullmatch(name):
        return max(_of_words(name), Secrecy.LIKELY)
    return _of_words(name)


def _of_words(name: str) -> Secrecy:
    words = [word.lower() for word in _WORD.findall(name)]
    if not any(_of_word(word, "") for word in words) or _FILE.search(name):
        return Secrecy.NONE
    is_variable = name.isupper() and len(words) > 1
    while len(words) > 1 and words[-1] in _SAME_THING:
        words.pop()
    found = max(_at(words, index, is_variable) for index in range(len(words)))
    if words[0] in _SWITCHES and not is_variable:
        return min(found, Secrecy.POSSIBLE)
    if words[0] in _COMPLAINTS:
        return min(found, Secrecy.LIKELY)
    return found


def _at(words: list[str], index: int, is_variable: bool) -> Secrecy:
    """Return what one of a name's words says, given the words around it."""
    word = words[index]
    before = ""
    if index > 0:
        before = words[index - 1]
    own = _of_word(word, before)
    if own is Secrecy.NONE:
        return own

    after = words[index + 1 :]
    if not after:
        if is_variable and word in _VARIABLE_ENDINGS:
            return Secrecy.CERTAIN
        return own
    if word == "secret" and after == ["id"]:  # Vault's is a credential, and AWS's is a name.
        return Secrecy.POSSIBLE
    return min(own, _most_when_followed(word, after, is_variable))


def _most_when_followed(word: str, after: list[str], is_variable: bool) -> Secrecy:
    """Return the most that a secret word can say when other words follow it in the name."""
    if _ABOUT.intersection(after):
        return Secrecy.NONE
    if _ABOUT_OR_OWNER.intersection(after):
        if is_variable:
            return Secrecy.LIKELY
        return Secrecy.NONE
    if word in ("token", "pass"):  # `token_accuracy`, `PASS_THRESHOLD`.
        if is_variable:
            return Secrecy.LIKELY
        return Secrecy.POSSIBLE
    if is_variable:
        return Secrecy.CERTAIN
    return Secrecy.LIKELY


def _of_word(word: str, before: str) -> Secrecy:
    if word in ("key", "keys"):
        return _of_key(before)
    if word.endswith("token"):
        if before in _OTHER_TOKENS:
            return Secrecy.NONE
        return Secrecy.CERTAIN
    if word == "pass":
        if before in _OTHER_PASSES:
            return Secrecy.NONE
        return Secrecy.CERTAIN
    if word == "auth" and before in ("", "basic"):
        return Secrecy.LIKELY
    if word in _SECRETS or word.endswith(_ENDINGS):
        return Secrecy.CERTAIN
    if word in _DOUBTFUL:
        return Secrecy.POSSIBLE
    return Secrecy.NONE


def _of_key(before: str) -> Secrecy:
    if before in _SECRET_KEYS:
        return Secrecy.CERTAIN
    if before in _OTHER_KEYS:
        return Secrecy.NONE
    return Secrecy.POSSIBLE
