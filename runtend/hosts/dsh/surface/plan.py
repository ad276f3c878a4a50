"""The policy. An adapter only applies the plan."""

from pydantic import Field

from runtend.hosts.dsh.surface.signals import History
from runtend.protocol.model import Model
from runtend.protocol.settings import SurfaceSettings

OUR_TOOLS = (
    "watch_job",
    "watch_status",
    "observer_status",
    "rate_message",
    "memory_search",
    "memory_harvest",
    "spawn_session",
)
JOB_TOOLS = ("job_output", "job_kill")  # What goes with a bash that makes jobs.
EDITOR = "str_replace_editor"
# Tools' own sections too: with each change of the prompt, DSH adds a whole new copy of it to the history.
GUIDANCE = ("harness:", "app:", "ui:", "context:", "tool:")
NEVER_STRIPPED = ("user", "skill-invocation", "runtend", "runtend-hatch")


class Offered(Model):
    """What the session would have without us."""

    preset: str | None
    tools: list[str]
    sections: list[str]
    own_tools: list[str] = Field(default=[], description="A subagent's own, such as the one that it reports with")
    planning: bool = False


class Plan(Model):
    hidden: list[str] = []
    real_tools: list[str] = Field(default=[], description="To be taken from the minimal preset")
    added: list[str] = []
    editor: bool = Field(default=False, description="DSH's own, which no preset has any more")
    native: bool = False
    persona: str = ""
    dropped_sections: list[str] = []
    suppress_runtime_context: bool = False
    strip: list[str] = []
    max_tokens: int = 0
    lift_max_tokens: int = Field(default=0, description="A cap of ours that the host may still remember")


def plan(host: Offered, history: History, settings: SurfaceSettings) -> Plan | None:
    """None leaves the host's surface as it is."""
    first = not history.promoted(settings)
    if settings.enabled and settings.start_minimal and host.preset == "minimal" and first:
        return Plan(hidden=[name for name in OUR_TOOLS if name not in history.named_by_us])
    if not settings.enabled or host.preset not in settings.presets:
        return None
    history.families |= {name for name, family in settings.families.items() if not family.hidden}
    if settings.start_minimal:
        visible = _minimal(host, history, settings)
    else:
        visible = set(host.tools) - _locked(history, settings)
    hidden = [name for name in host.tools if name not in visible]
    unused = [
        name
        for name in host.sections
        if _is_about(name, hidden, host.tools) and not _is_about(name, visible, host.tools)
    ]
    if not settings.start_minimal:
        return Plan(hidden=hidden, dropped_sections=unused)
    if settings.suppress_sections:
        suppressed = GUIDANCE
    else:
        suppressed = ()
    dropped = [name for name in host.sections if name.startswith(suppressed) or (first and name == "runtend")]
    stripped = not (history.replied and settings.restore_stripped)
    return Plan(
        hidden=hidden,
        # Minimal's bash makes no jobs, so after promotion the host's own is back, and the monitor can see.
        real_tools=list(settings.first_tools) if first and settings.real_tools else [],
        added=[] if first else list(settings.discovery_tools),
        editor=settings.editor and not first,
        native="run_code" in hidden,
        persona=settings.persona,
        dropped_sections=sorted({*dropped, *unused}),
        suppress_runtime_context=settings.suppress_runtime_context,
        strip=[kind for kind in settings.strip if stripped and kind not in NEVER_STRIPPED],
        max_tokens=0 if history.replied else settings.max_tokens,
        lift_max_tokens=settings.max_tokens,
    )


def _minimal(host: Offered, history: History, settings: SurfaceSettings) -> set[str]:
    in_a_family = {tool for family in settings.families.values() for tool in family.tools}
    visible = {*settings.first_tools, *history.named_by_us, *(set(host.own_tools) - in_a_family - {"run_code"})}
    if "bash" not in host.tools:
        visible.add("pwsh")
    if host.planning:
        visible |= {"exit_plan_mode", "ask_user_question"}  # Its section tells the model to call them.
    if history.promoted(settings):
        visible |= {*OUR_TOOLS, *JOB_TOOLS, "pwsh", *[EDITOR] * settings.editor, *history.unlocked}
        if settings.lean:
            visible |= in_a_family - _locked(history, settings)
        else:
            visible |= set()
    return visible & set(host.tools)


def _locked(history: History, settings: SurfaceSettings) -> set[str]:
    families = [family for name, family in settings.families.items() if settings.lean and name not in history.families]
    return {tool for family in families for tool in family.tools} - history.unlocked


def _is_about(section: str, tools: list[str] | set[str], catalogue: list[str]) -> bool:
    """`tool:read` is about that tool alone, and `tool:jobs` about every `job_*`."""
    kind, _, subject = section.partition(":")
    if kind != "tool" or subject in catalogue:
        return kind == "tool" and subject in tools
    return any(subject.removesuffix("s") in tool.split("_") and tool not in OUR_TOOLS for tool in tools)
