"""Tokens that their own shape gives away."""

from collections.abc import Iterator

from runtend.text.secrets.looks import is_generated, is_random, share_of_words
from runtend.text.secrets.rule import WORD_START, Rule, Span, compiled, pattern_rule

# How a provider's tokens start, and what follows. One is listed where its tokens are common, or are too short or too
# regular for the rule on random words below.
_PREFIXED = {
    "OpenAI, Anthropic, DeepSeek and others": ("sk-", r"[\w-]{16,}"),
    "xAI, Perplexity, NVIDIA": ("xai-|pplx-|nvapi-", r"(?=[a-z-]{0,30}[A-Z\d]|\w{20})[\w-]{20,}"),
    "Hugging Face, npm, Groq, Replicate": ("hf_|npm_|gsk_|r8_|api_org_", r"[A-Za-z0-9]{20,}"),
    "Stripe, Clerk": ("[sr]k_(?:live|test|prod)_|whsec_", r"\w{10}[\w+/=]*"),
    "GitHub": ("gh[pousr]_|github_pat_", r"\w{20,}"),
    "GitLab": ("gl(?:pat|dt|rt|ptt|cbt|ft|ffct|imt|oas|soat|agent)-|GR1348941", r"[\w-]{16,}(?:\.\w+)*"),
    "Slack": (r"xox[a-z](?:\.xox[a-z])?-|xapp-\d-", r"[\w-]{10,}"),
    "PyPI": ("pypi-", r"[\w-]{50,}"),
    "runtend": ("rt_", r"[\w-]{43,}"),
    "AWS": ("A(?:KI|SI|BI|CC)A", r"[A-Z0-9]{16}\b"),
    "Google": (r"AIza|ya29\.|GOCSPX-|1//0", r"[\w.-]{20,}"),
    "Alibaba Cloud, Tencent Cloud": ("LTAI|AKID", r"[A-Za-z0-9]{16,}"),
    "SendGrid": (r"SG\.", r"[\w.=-]{36,}"),
    "Twilio": ("SK", r"[0-9a-fA-F]{32}\b"),
    "Mailgun, Brevo": ("key-|xkeysib-", r"[0-9a-f]{32}[\w-]*"),
    "Vault, Doppler": (r"hv[sbr]\.|dp\.(?:pt|st|sa|ct)\.", r"[\w.-]{20,}"),
    "Docker": ("dckr_[po]at_|SWMTKN-1-|SWMKEY-1-", r"[\w+/-]{20,}"),
    "Shopify, DigitalOcean": ("shp(?:at|ca|pa|ss)_|do[opr]_v1_", r"\w{32,}"),
    "Sentry, Grafana": ("sntry[su]_|glsa_|glc_", r"[\w+/=]{32,}"),
    "Supabase, PlanetScale": ("sbp_|sb_secret_|pscale_(?:tkn|pw|oauth)_", r"[\w.=-]{20,}"),
    "Neon": ("npg_", r"[A-Za-z0-9]{12}\b"),
    "Heroku, Tailscale": ("HRKU-|tskey-", r"[\w-]{20,}"),
    "Pulumi, Databricks": ("pul-|dapi", r"[0-9a-f]{32,}"),
    "Atlassian, Linear, Notion, Figma": ("ATAT|ATBB|lin_api_|ntn_|figd_", r"[\w=-]{24,}"),
    "Postman, New Relic": ("PMA[KT]-|NR(?:AK|II|JS)-", r"[\w-]{19,}"),
    "Octopus, age": ("API-|AGE-SECRET-KEY-", r"[A-Z0-9]{26,}"),
    "Dynatrace": (r"dt0[a-z]\d\d\.", r"\w{8,24}\.\w{64}"),
    "Fly.io": ("FlyV1 |fm[12][ar]?_", r"[\w+/=,-]{60,}"),
    "DataStax": ("AstraCS:", r"[\w:]{20,}"),
    "Square": ("sq0atp-|sq0csp-", r"[\w-]{22,}"),
    "OpenShift": ("sha256~", r"[\w-]{43}"),
    "Django's generated SECRET_KEY": ("django-insecure-", r"[^\s'\"]{20,}"),
    "a password's hash": (r"\$(?:2[aby]|argon2id?|apr1|[156y])\$|pbkdf2_sha256\$", r"[\w./+$=,]{20,}"),
}
# These have their mark further in: a hint, and the whole token.
_MARKED = {
    "Telegram": (r"\d:A", r"(?:bot)?\d{6,12}:A[\w-]{30,}"),
    "Microsoft Entra": (r"\dQ~", r"[\w~.]{3}\dQ~[\w~.-]{31,}"),
    "Salesforce": (r"\w!\w", r"00[A-Za-z0-9]{13}![\w.-]{60,}"),
    "Facebook": (r"\d\|\w", r"\d{15,16}\|[\w-]{27,}"),
    "Mailchimp": (r"-us\d", r"[0-9a-f]{32}-us\d\d?\b"),
    "Terraform Cloud": (r"\.atlasv1\.", r"\w{14}\.atlasv1\.[\w=-]{40,}"),
    "Airtable": (r"\.[0-9a-f]{32}", r"pat[A-Za-z0-9]{14}\.[0-9a-f]{64}"),
    "Zhipu": (r"[0-9a-f]{32}\.", r"[0-9a-f]{32}\.(?![a-z]+\b)[A-Za-z0-9]{16}\b"),
}

_LONG_WORD = r"(?:(?<![A-Za-z0-9_+/.~-])(?!(?<=\\)[nrt])|(?<=\\[nrt]))(?P<word>[A-Za-z0-9_+/.~-]{20,}+=*+)"
_SHORTEST_RANDOM = 30
# A prefix that says what it is, as in `acme_pat_…`, makes a shorter word enough.
_LABELLED = (
    r"(?i)(?:[a-z0-9]{1,12}[_-]){0,2}(?:api|apikey|key|token|tkn|secret|sk|[a-z]?[opsa]at|live|prod)[_.-]"
    r"(?:[a-z]{2,10}[_.-]){0,2}(?P<body>.{16,})"
)
# Ids and checksums are random too. What they are called, or how they start, tells them from secrets.
_HARMLESS = r"""(?:
    ids?|uuid|guid|sha\d*|md5|h1|hash|digest|checksum|integrity|etag|fingerprint|nonce|cursor|cid|commit|rev|version
  | trace|span|request|req|msg|message|call|toolu|srvtoolu|chatcmpl|resp|rs|fc|run|job|task|build|test|tmp|temp|cache
  | file|user|org|event|evt|session|thread|container|image|worker|checkpoint|model|order|dpl|prj|cs_test|cs_live
  | pk_test|pk_live|public|pub|ssh-rsa|ssh-ed25519|nistp\d+|base64
)"""
_HARMLESS_START = rf"(?ix){_HARMLESS}[_-]|_+Z[A-Z\d]|(?-i:Qm)\w{{44}}$"
_HARMLESS_LABEL = (
    rf"""(?x)(?:(?<![A-Za-z])(?i:{_HARMLESS})|[a-z]I[dD]s?|public.?[Kk]ey)[\\"']*[\s:=,#]{{1,3}}[\\"'\[]*$"""
)
_PLACE = r"(?:^|[/.])[a-z][a-z_-]{2,}/|\.[a-z]{2,5}\.?$|^\.{0,2}/\w{1,20}/"


def _random_words(line: str) -> Iterator[Span]:
    """Find the tokens of providers that we do not list. Most are Base62, Base64, or hexadecimal after a prefix."""
    for found in compiled(_LONG_WORD).finditer(line):
        word = found["word"].rstrip(".")
        if compiled(_HARMLESS_START).match(word) or compiled(_PLACE).search(word[:300]):
            continue
        if not _looks_issued(word[:300]):
            continue
        start = found.start("word")
        if not compiled(_HARMLESS_LABEL).search(line[max(start - 24, 0) : start]):
            yield start, start + len(word)


def _looks_issued(word: str) -> bool:
    labelled = compiled(_LABELLED).match(word)
    if labelled:
        return is_generated(labelled["body"])
    if len(word) < _SHORTEST_RANDOM:
        return False
    if compiled(r"(?:[A-Za-z][A-Za-z0-9]{0,11}_){1,3}[A-Za-z0-9]{32,}(?:_\w+)?").fullmatch(word):
        return is_generated(word)
    if not compiled(r"[A-Za-z0-9]{8}").search(word):
        return False
    return is_random(word) or any(map(is_random, compiled(r"[A-Za-z0-9]{28,}").findall(word)))


def _shape_rule(name: str, hint: str, shape: str) -> Rule:
    return pattern_rule(name, hint=hint, pattern=rf"(?a){WORD_START}(?P<secret>{shape})")


RULES = [
    *(
        _shape_rule(name, rf"(?:^|[^A-Za-z0-9]|\\[nrt])(?:{prefix})", f"(?:{prefix}){rest}")
        for name, (prefix, rest) in _PREFIXED.items()
    ),
    *(_shape_rule(name, hint, shape) for name, (hint, shape) in _MARKED.items()),
    pattern_rule(
        "a JSON Web Token",
        hint="eyJ",
        pattern=r"(?:(?<![\w-])|(?<=\\[nrt]))(?P<secret>eyJ[\w-]{8,}+\.[\w-]{8,}+\.[\w.-]*)",
    ),
    Rule(
        "a long random word",
        hint=r"[A-Z][a-z]{1,3}(?:[A-Z0-9]+[a-z]{1,3}){2}[A-Z0-9]|_[A-Za-z0-9]{16}|(?:[_.][a-z]?[opsa]at|live|api|key)[_.][A-Z0-9]",
        find=_random_words,
    ),
    pattern_rule(
        "a private key on one line",
        hint="PRIVATE KEY",
        pattern=r"BEGIN [A-Z0-9 ]{0,20}PRIVATE KEY(?: BLOCK)?-----(?P<secret>(?:(?!-----END).)+)",
    ),
    pattern_rule(
        "a line of a private key, whose first line may have gone by before reading began",
        hint="[A-Za-z0-9+/]{64}",
        pattern=r"(?<!\S)(?=[^A-Z\s]{0,63}[A-Z])(?=[^g-z\s]{0,63}[g-z])(?P<secret>[A-Za-z0-9+/]{64,76}={0,2})$",
        only_if=lambda text: share_of_words(text) < 0.6,
    ),
]
