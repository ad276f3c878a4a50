"""Passwords on the command lines of known programs. Other programs mean something else by the same short flags."""

from collections.abc import Iterator

from runtend.text.secrets import extent
from runtend.text.secrets.looks import is_chosen, is_stated
from runtend.text.secrets.rule import Rule, Span, compiled, pattern_rule

# Between two words of a command, in a shell or in a printed list of arguments.
_GAP = r"""(?:\\?["'],\s{0,40}\\?["']|\s{1,40})"""
_WORD = r"""[^\s"',]{1,200}+"""
_USER = r"""["']?[^\s:"']{0,200}+"""
_OPEN_QUOTE = r"""(["'])[^\s"']{0,200}$"""
_FLAG_OR_PORTS = r"--?[a-z][a-z-]*|[\d.]+:\d+(?::\d+)?"
_COMMAND_END = r"\s(?:&&|\|\|?)\s|;\s"


def _flag(*flags: str) -> str:
    """Return a pattern for flags whose value follows directly, after `=`, or as the next word."""
    return rf"""(?<![^\s"'])(?:{"|".join(flags)})(?:{_GAP}|=|(?<!-\w\w)(?<=-\w))"""


def _attached(flag: str) -> str:
    """Return a pattern for a flag whose value is attached. With a gap, the program asks for the password."""
    return rf"""(?<![^\s"']){flag}(?!\s|$|\\?["'][,\]])"""


def _words(count: int) -> str:
    """Return a pattern that skips flags, and this many other words."""
    return rf"\A{_GAP}(?:-{_WORD}{_GAP}){{0,6}}+(?:{_WORD}{_GAP}){{{count}}}"


# A program, and what comes just before the secret among its arguments.
_PROGRAMS = [
    (r"mysql(?:dump|admin|import|check|show|pump|sh|binlog)?|mariadb(?:-[a-z]+)?", _attached("-p")),
    (r"mysqladmin|mariadb-admin", rf"{_GAP}password{_GAP}"),
    (rf"net{_GAP}user", _words(1) + "(?!/)"),
    (r"7z[az]?|rar|unrar", _attached("-p")),
    (r"sshpass", rf"\A{_GAP}-p(?:{_GAP})?"),
    (r"(?:redis|valkey|keydb)-(?:cli|benchmark)", _flag("-a")),
    (r"(?:redis|valkey|keydb)-cli", rf"{_GAP}(?:AUTH|auth|requirepass){_GAP}(?:{_WORD}{_GAP}(?!-))?"),
    (rf"(?:docker|podman|nerdctl|buildah|skopeo|oras|crane|registry|az|acr|oc|cf|fly){_GAP}login", _flag("-p")),
    (r"mongo(?:sh|dump|restore|export|import|stat|top)?|cqlsh|cypher-shell|twine|rabbitmqadmin", _flag("-p")),
    (r"sqlcmd|bcp|osql|mosquitto_[ps]ub|ipmitool|zip|unzip", _flag("-P")),
    (r"ldap(?:search|add|modify|delete|whoami|passwd)", _flag("-w")),
    (r"curl", _flag("-[A-Za-z]{0,4}u", "-U", "--user", "--proxy-user") + rf"{_USER}:"),
    (r"curl", _flag("-b", "--cookie") + r"(?=.?[\w.-]{1,80}=)"),
    (r"https?|xh|wget|etcdctl|ab", _flag("-a", "-A", "--auth", "--user") + rf"{_USER}:"),
    (r"smbclient|rpcclient", _flag("-U", "--user") + r"[^\s%]{1,200}+%"),
    (r"lftp", _flag("-u") + r"[^\s,]{1,200}+,"),
    (r"openssl", _flag("-k", "-K") + r"(?<!-[kK])"),
    (r"ssh-keygen", _flag("-N", "-P")),
    (r"htpasswd", rf"\A(?={_GAP}-\w*b)(?:{_words(2)}|{_words(1)})"),
    (rf"rabbitmqctl{_GAP}(?:add_user|change_password)", _words(1)),
    (rf"(?:vault|wandb){_GAP}login", _words(0) + r"(?=[\w.-]{8})(?!\w+=)"),
    (rf"mc{_GAP}alias{_GAP}set", _words(3)),
    (rf"gh{_GAP}secret{_GAP}set", _flag("-b", "--body")),
    (rf"nuget{_GAP}push", _flag("-k")),
    (rf"security{_GAP}(?:(?:create|unlock)-keychain|add-[a-z]+-password|import)", _flag("-p", "-P", "-w")),
]


def _program_rule(program: str, before_secret: str) -> Rule:
    start = rf"(?:(?<![\w./-])|(?<=bin/)|(?<=\./)|(?<=\\[nrt]))(?:{program})(?:\.exe)?(?={_GAP})"

    def find(line: str) -> Iterator[Span]:
        position = 0
        while found := compiled(start).search(line, position):
            position = extent.until(_COMMAND_END, line, found.end())
            for lead in compiled(before_secret).finditer(line[found.end() : position]):
                span = _value(line, found.end() + lead.end())
                if span:
                    yield span

    hint = program.replace(_GAP, r"\W+")
    return Rule(f"an argument of {program}", rf"""(?:^|\W|\\[nrt])(?:{hint})(?:\.exe)?[\s"'\\]""", find)


def _value(line: str, start: int) -> Span | None:
    head = line[start : start + 500]
    opened = compiled(_OPEN_QUOTE).search(line[max(start - 200, 0) : start])
    first, end = extent.argument(head, 0)
    if opened and first == 0 and not head.startswith(("'", '"')):
        _, end = extent.in_string(head, 0, opened[1])
    value = head[first:end]
    if not is_stated(value) or compiled(_FLAG_OR_PORTS).fullmatch(value):
        return None
    return start + first, start + end


RULES = [
    *(_program_rule(program, before_secret) for program, before_secret in _PROGRAMS),
    pattern_rule(
        "curl's login, on a line that may continue a command from before reading began",
        hint=r"(?:^|\s)(?:-u|--user)[ =]",
        pattern=r"""^\s*+(?=-)(?:.{0,200}?\s)?(?:-u|--user)[ =]["']?[^\s:]{1,200}:(?P<secret>[^\s'"]+)""",
        only_if=lambda text: is_stated(text) and not text.isdigit(),
    ),
    pattern_rule(
        "OpenSSL's `pass:`",
        hint=r"-pass\w*\W+pass:",
        pattern=rf"""-pass(?:in|out|word)?{_GAP}["']?pass:(?P<secret>[^\s"']+)""",
        only_if=is_stated,
    ),
    pattern_rule(
        "a password that is piped into a program",
        hint=r"--password-stdin|--with-token|sudo -S|chpasswd|passwd --stdin|secret (?:set|create|put)",
        pattern=r"""\b(?:echo|printf)\s(?:-n\s|["']%s["']\s)?["']?(?P<secret>[^|]{1,300}?)["']?\s?\|[^|]{0,300}?"""
        r"(?:--password-stdin|--with-token|sudo -S|chpasswd|passwd --stdin|secret (?:set|create|put))",
        only_if=is_stated,
    ),
    pattern_rule(
        "a literal of a Kubernetes Secret",
        hint="--from-literal",
        pattern=r"""--from-literal[= ]["']?[\w.-]{1,100}=(?P<secret>"[^"]{1,500}"|'[^']{1,500}'|[^\s"']+)""",
        only_if=is_chosen,
    ),
]
