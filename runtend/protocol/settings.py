"""Every setting, with its default and its bounds. `config/runtend.toml` says what each one does.

Only a rule's own settings are elsewhere, in the rule's file.
"""

from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BeforeValidator, ConfigDict, Field, SecretStr

from runtend.protocol.events import Mode
from runtend.protocol.judging import EVIDENCE_CHARS, MAX_EVIDENCE_CHARS
from runtend.protocol.setting_types import ANY_CASE, Budget, Folders, HttpUrl, RedisUrl, Regexes, Section, VariableName
from runtend.protocol.signature_settings import SignatureSettings, known_or_complete


class SectionWithRules(Section):
    """A section in which any other name is that of a rule.

    The rules lie above this layer and are slow to import, so `detect.all_rules` checks those names and their values.
    """

    model_config = ConfigDict(extra="allow")

    @property
    def rule_changes(self) -> dict[str, Any]:
        """What was given for each rule that was named, by its name."""
        return self.__pydantic_extra__ or {}


class WatchSettings(SectionWithRules):
    first_check_s: float = Field(default=10, gt=0, le=600)
    allow_auto_stop: bool = False
    stop_threshold: float = Field(default=0.8, gt=0, le=1)


class JudgeSettings(Section):
    provider: Annotated[Literal["none", "host", "deepseek", "openai", "anthropic", "jev"], ANY_CASE] = "none"
    base_url: HttpUrl | None = None
    model: str | None = None
    api_key: SecretStr | None = None
    api_key_env: VariableName | None = None
    timeout_s: float = Field(default=8, gt=0, le=600)
    evidence_chars: int = Field(default=EVIDENCE_CHARS, ge=1000, le=MAX_EVIDENCE_CHARS)
    host_daily_calls: Budget = 300
    calls_per_minute: int = Field(default=600, gt=0)
    daily_calls: Budget = 20_000
    daily_tokens: Budget = 30_000_000
    user_daily_calls: Budget = 5_000
    user_daily_tokens: Budget = 7_500_000

    @property
    def is_the_monitors(self) -> bool:
        """Whether the monitor calls a model itself. The host's is each user's own choice."""
        return self.provider not in ("none", "host")


class SupervisorSettings(SectionWithRules):
    enabled: bool = True
    cooldown_s: float = Field(default=300, ge=0)
    min_events: int = Field(default=12, ge=0)
    max_steers: int = Field(default=4, ge=0, le=50)
    max_tokens: int = Field(default=0, ge=0)
    max_minutes: float = Field(default=0, ge=0)
    halt: bool = False


class RedactSettings(Section):
    patterns: Regexes = ()


class LinkSettings(Section):
    spool_mb: int = Field(default=32, ge=2, le=4096)
    exclude: Folders = ()
    readable_roots: Folders = ()
    jobs_only: bool = False
    find_files: bool = True
    stacks: bool = True
    laptop: bool = False


class AutoWatchSettings(Section):
    enabled: bool = True
    after_s: float = Field(default=30, ge=0)
    ignore: Regexes = ()
    tap: bool = True


class KeepSettings(Section):
    enabled: bool = True
    max_mb: int = Field(default=1024, ge=1)
    days: float = Field(default=7, gt=0)

    @property
    def max_bytes(self) -> int:
        return self.max_mb << 20


class EscalationSettings(Section):
    destinations: dict[Annotated[str, Field(pattern=r"^[\w.-]{1,40}$")], SecretStr] = {}
    default: tuple[str, ...] = ()
    needs_you_s: float = Field(default=60, ge=0, le=86400)
    unseen_after_s: float = Field(default=600, gt=0, le=86400)
    open_after_s: float = Field(default=1800, gt=0, le=86400)
    notify_over_s: float = Field(default=0, ge=0)
    lost_after_s: float = Field(default=1800, gt=0, le=86400)


class LimitSettings(Section):
    requests_per_s: int = Field(default=200, gt=0)
    kb_per_s: int = Field(default=1024, ge=128)


class MemorySettings(Section):
    enabled: bool = True
    idle_s: float = Field(default=90, ge=0)
    cooldown_s: float = Field(default=300, ge=0)


class HatchSettings(Section):
    roots: Folders = ()
    max_depth: int = Field(default=2, ge=0, le=10)
    max_children: int = Field(default=4, ge=0, le=100)


class Family(Section):
    """Tools that are hidden together, until a request has one of the keywords."""

    hidden: bool = True
    tools: tuple[str, ...] = ()
    keywords: tuple[str, ...] = ()


FAMILIES: dict[str, dict[str, list[str]]] = {
    "delegation": {
        "tools": ["subagent", "subagent_fork", "send_message", "list_agents", "interrupt_agent"],
        "keywords": ["subagent", "subagents", "delegate", "子代理", "子agent", "委托", "分派"],
    },
    "workflow": {"tools": ["workflow"], "keywords": ["workflow", "工作流", "编排"]},
    "ralph": {"tools": ["ralph"], "keywords": ["ralph"]},
    "goal": {"tools": ["create_goal", "get_goal", "update_goal"], "keywords": ["goal", "长期目标", "跨轮次"]},
}


def _over_the_built_in(given: object) -> object:
    """Return the built-in families of tools, with the given ones changed or added."""
    if not isinstance(given, dict):
        return given

    families: dict[str, object] = dict(FAMILIES)
    for name, family in given.items():
        if isinstance(family, dict):
            families[name] = FAMILIES.get(name, {}) | family
        else:
            families[name] = family  # Validation says what is wrong with it.
    return families


class SurfaceSettings(Section):
    enabled: bool = False
    presets: tuple[str, ...] = ("standard", "ptc", "cordis")
    start_minimal: bool = True
    first_tools: tuple[str, ...] = ("bash", "read_image", "working_directory")
    real_tools: bool = True
    editor: bool = True
    discovery_tools: tuple[str, ...] = ("dev_tool_search", "skill_search", "skill_load")
    promote_on: Annotated[Literal["either", "tool-call", "assistant-message"], ANY_CASE] = "either"
    persona: str = Field(default="You are a helpful software engineer assistant.", max_length=4000)
    suppress_sections: bool = True
    suppress_runtime_context: bool = True
    strip: tuple[str, ...] = ("skill-catalog", "agent-instructions", "time-context")
    restore_stripped: bool = False
    max_tokens: int = Field(default=0, ge=0)
    lean: bool = False
    families: Annotated[dict[str, Family], BeforeValidator(_over_the_built_in)] = {
        name: Family.model_construct(tools=tuple(family["tools"]), keywords=tuple(family["keywords"]))
        for name, family in FAMILIES.items()
    }


class LocalSettings(Section):
    idle_exit_s: float = Field(default=600, gt=0)


class Settings(Section):
    mode: Annotated[Mode, ANY_CASE] = "observe"
    redis_url: RedisUrl | None = Field(default=None, repr=False)
    record_path: Path | None = None
    public_url: HttpUrl | None = None
    flower_url: HttpUrl | None = None
    watch: WatchSettings = WatchSettings.model_construct()
    judge: JudgeSettings = JudgeSettings.model_construct()
    supervisor: SupervisorSettings = SupervisorSettings.model_construct()
    signatures: Annotated[dict[str, SignatureSettings], AfterValidator(known_or_complete)] = {}
    redact: RedactSettings = RedactSettings.model_construct()
    link: LinkSettings = LinkSettings.model_construct()
    auto_watch: AutoWatchSettings = AutoWatchSettings.model_construct()
    keep: KeepSettings = KeepSettings.model_construct()
    surface: SurfaceSettings = SurfaceSettings.model_construct()
    memory: MemorySettings = MemorySettings.model_construct()
    hatch: HatchSettings = HatchSettings.model_construct()
    escalation: EscalationSettings = EscalationSettings.model_construct()
    limits: LimitSettings = LimitSettings.model_construct()
    local: LocalSettings = LocalSettings.model_construct()
