"""Secrets in URLs and connection strings."""

from runtend.text.secrets.looks import is_chosen, is_generated, is_stated
from runtend.text.secrets.rule import pattern_rule

_SLASHES = r":(?://|\\/\\/)"  # PHP's JSON escapes them.
_IN_QUERY = r"(?:[?&]|&amp;|\\u0026)"
_REST_OF_URL = r"""[^\s"'<>\\]"""

# The address up to the part that lets anyone post. Where that is a `token` or a `key`, its name gives it away.
_WEBHOOKS = {
    "Slack": r"hooks\.slack(?:-gov)?\.com/(?:services|workflows|triggers|actions|commands)/",
    "Discord": r"discord(?:app)?\.com/api/(?:v\d+/)?webhooks/",
    "Teams": r"(?:webhook|outlook)\.office(?:365)?\.com/webhook(?:b2)?/",
    "Feishu and Lark": r"/open-apis/bot/(?:v2/)?hook/",
    "WeCom": r"/cgi-bin/webhook/(?:send|upload_media)\?key=",
    "Google Chat": r"chat\.googleapis\.com/v1/spaces/",
    "Telegram": r"api\.telegram\.org/(?:file/)?bot",
    "Zapier and IFTTT": r"hooks\.zapier\.com/hooks/catch/|maker\.ifttt\.com/trigger/",
    "Healthchecks": r"hc-ping\.com/",
    "deploy hooks": r"api\.netlify\.com/build_hooks/|api\.vercel\.com/v1/integrations/deploy/",
    "Apprise": r"\b(?:slack|discord|tgram|msteams|feishu|dingtalk|wecombot|gchat|pover|pbul)://",
}


def _is_token(user: str) -> bool:
    return is_generated(user) or (len(user) >= 20 and is_chosen(user))


def _is_password(text: str) -> bool:
    """Tell a password, which may hold a slash, from the port and path in `host:8080/path/@scope`."""
    port, slash, _ = text.replace("?", "/").partition("/")
    if slash and (port.isdigit() or not port or port.startswith(("$", "{"))):
        return False
    return text.isdigit() or is_stated(text)


RULES = [
    pattern_rule(
        "the password in a URL",
        hint=rf"{_SLASHES}[^\s@]*@",
        pattern=rf"""{_SLASHES}[^\s/:"'\[|]{{0,200}}+:(?P<secret>[^\s/"]{{1,500}}|[^\s@"']{{1,200}})@""",
        only_if=_is_password,
    ),
    pattern_rule(
        "a token in place of a URL's user",
        hint=rf"{_SLASHES}[^\s@]*@",
        pattern=rf"{_SLASHES}(?P<secret>[\w.~%+=-]{{16,500}}+)(?::[^\s/@]{{0,200}}+)?@",
        only_if=_is_token,
    ),
    pattern_rule(
        "the key in a Sentry DSN", hint="sentry", pattern=rf"{_SLASHES}(?P<secret>\w{{8,64}})@[\w.-]{{0,80}}sentry"
    ),
    pattern_rule(
        "the password in a DSN of Go's MySQL driver",
        hint=r"@(?:tcp[46]?\(|unix\(|cloudsql\(|\(|/)",
        pattern=r"(?<![\w.:/-])[\w.-]{1,64}+:(?!//)(?P<secret>\S{1,200}?)@(?:(?:tcp[46]?|unix|cloudsql)?\(|/\w+(?![\w/]))",
        only_if=lambda text: is_stated(text) and text[-1] not in "'\"",
    ),
    pattern_rule(
        "the password in an address with no scheme",
        hint=r"\w:[^\s@/]+@[\w.-]+[:/]",
        pattern=r"(?<![\w.:/-])[\w.-]{1,64}+:(?P<secret>[^\s@/:\"']{6,200}+)@(?!sha\d)[\w.-]{1,200}+[:/]",
        only_if=is_chosen,
    ),
    pattern_rule(
        "the password in an Oracle login",
        hint=r"jdbc:oracle|sqlplus|expdp|impdp",
        pattern=r"(?:jdbc:oracle:\w{1,8}:|(?:sqlplus|expdp|impdp)\s(?:-\w{1,9}\s){0,3})\w{1,64}/(?P<secret>[^\s@]+)",
        only_if=is_stated,
    ),
    pattern_rule(
        "the signature of a signed URL",
        hint=r"(?i)(?:sig|signature|hmac|x-(?:amz|goog)-credential)=",
        pattern=rf"""(?i)(?:{_IN_QUERY}|(?<![\w-])(?=sig=\S{{16}}))(?:sig|[\w-]{{0,20}}signature|hmac)=(?P<secret>[^\s&"'<>\\]+)""",
        only_if=is_stated,
    ),
    pattern_rule(
        "a key or a one-time code in a query",
        hint=r"[?&;6](?:key|code|ticket|appid|sas|otp)=",
        pattern=rf"{_IN_QUERY}(?:key|code|ticket|appid|sas|otp)=(?P<secret>[\w%.~+/=-]{{12,}})",
        only_if=is_chosen,
    ),
    *(
        pattern_rule(f"a webhook of {name}", hint=start, pattern=rf"(?:{start})(?P<secret>{_REST_OF_URL}+)")
        for name, start in _WEBHOOKS.items()
    ),
    pattern_rule(
        "a webhook of Mattermost, Rocket.Chat and the like",
        hint=r"hooks?/[\w-]*\d",
        pattern=r"/(?:web)?hooks?/(?P<secret>[\w/-]{16,})",
        only_if=is_generated,
    ),
]
