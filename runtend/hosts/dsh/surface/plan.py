"""Decides which tools and prompt sections a request has. The plugin's shaping.js only applies the plan."""

from collections.abc import Collection

from pydantic import Field

from runtend.hosts.dsh.surface.signals import History
from runtend.hosts.dsh.tools.registry import standing_tools
from runtend.protocol.model import Model
from runtend.protocol.settings import SurfaceSettings

JOB_TOOLS = ("job_output", "job_kill")  # These go with a bash that makes jobs.
PLANNING_TOOLS = ("exit_plan_mode", "ask_user_question")  # Plan mode's section tells the model to call them.
RUN_CODE = "run_code"
EDITOR = "str_replace_editor"
# Tools' own sections are suppressed too: with each change of the prompt, DSH adds a new copy of it to the history.
GUIDANCE = ("harness:", "app:", "ui:", "context:", "tool:")
OUR_SECTION = "runtend"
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
    added: list[str] = Field(default=[], description="Of our discovery tools")
    editor: bool = Field(default=False, description="DSH's own, which no preset has any more")
    native: bool = Field(default=False, description="Offer tools one by one, and not through run_code")
    persona: str = ""
    dropped_sections: list[str] = []
    suppress_runtime_context: bool = False
    strip: list[str] = Field(default=[], description="Kinds of injected message to leave out")
    max_tokens: int = 0
    lift_max_tokens: int = Field(default=0, description="A cap of ours that the host may still remember")


def plan(host: Offered, history: History, settings: SurfaceSettings) -> Plan | None:
    """Return the plan for a session's next request, or None to leave the host's surface as it is."""
    if not settings.enabled:
        return None
    if settings.start_minimal and host.preset == "minimal" and not history.promoted(settings):
        return Plan(hidden=[name for name in _our_tools() if name not in history.named_by_us])
    if host.preset not in settings.presets:
        return None

    # A family that has once been shown stays, even if the settings hide it later.
    history.families |= {name for name, family in settings.families.items() if not family.hidden}
    if settings.start_minimal:
        return _minimal_plan(host, history, settings)

    locked = _locked(history, settings)
    hidden = [name for name in host.tools if name in locked]
    return Plan(hidden=hidden, dropped_sections=_unused_sections(host, hidden))


def _minimal_plan(host: Offered, history: History, settings: SurfaceSettings) -> Plan:
    promoted = history.promoted(settings)
    visible = _first_tools(host, history, settings)
    dropped = set()
    real_tools = []
    added = []
    if promoted:
        visible |= _promoted_tools(history, settings)
        added = list(settings.discovery_tools)
    else:
        dropped = {OUR_SECTION} & set(host.sections)
        # Minimal's bash makes no jobs, so after promotion the host's own is back, and the monitor can see.
        if settings.real_tools:
            real_tools = list(settings.first_tools)

    hidden = [name for name in host.tools if name not in visible]
    dropped.update(_unused_sections(host, hidden))
    if settings.suppress_sections:
        dropped.update(name for name in host.sections if name.startswith(GUIDANCE))

    max_tokens = settings.max_tokens
    if history.replied:
        max_tokens = 0
    return Plan(
        hidden=hidden,
        real_tools=real_tools,
        added=added,
        editor=settings.editor and promoted,
        native=RUN_CODE in hidden,
        persona=settings.persona,
        dropped_sections=sorted(dropped),
        suppress_runtime_context=settings.suppress_runtime_context,
        strip=_stripped(history, settings),
        max_tokens=max_tokens,
        lift_max_tokens=settings.max_tokens,
    )


def _first_tools(host: Offered, history: History, settings: SurfaceSettings) -> set[str]:
    """Return the tools that a session has from its first request on."""
    visible = {*settings.first_tools, *history.named_by_us}
    visible |= set(host.own_tools) - _tools_in_families(settings) - {RUN_CODE}
    if "bash" not in host.tools:
        visible.add("pwsh")
    if host.planning:
        visible.update(PLANNING_TOOLS)
    return visible


def _promoted_tools(history: History, settings: SurfaceSettings) -> set[str]:
    """Return the tools that promotion adds."""
    visible = {*_our_tools(), *JOB_TOOLS, "pwsh", *history.unlocked}
    if settings.editor:
        visible.add(EDITOR)
    if settings.lean:
        visible |= _tools_in_families(settings) - _locked(history, settings)
    return visible


def _our_tools() -> list[str]:
    return [tool.name for tool in standing_tools()]


def _tools_in_families(settings: SurfaceSettings) -> set[str]:
    tools: set[str] = set()
    for family in settings.families.values():
        tools.update(family.tools)
    return tools


def _locked(history: History, settings: SurfaceSettings) -> set[str]:
    """Return the tools that a lean surface hides, since neither they nor their families have been unlocked."""
    if not settings.lean:
        return set()
    locked: set[str] = set()
    for name, family in settings.families.items():
        if name not in history.families:
            locked.update(family.tools)
    return locked - history.unlocked


def _stripped(history: History, settings: SurfaceSettings) -> list[str]:
    if history.replied and settings.restore_stripped:
        return []
    return [kind for kind in settings.strip if kind not in NEVER_STRIPPED]


def _unused_sections(host: Offered, hidden: list[str]) -> list[str]:
    """Return the prompt sections that are only about hidden tools."""
    visible = set(host.tools) - set(hidden)
    unused = []
    for section in host.sections:
        if _is_about(section, hidden, host.tools) and not _is_about(section, visible, host.tools):
            unused.append(section)
    return unused


def _is_about(section: str, tools: Collection[str], catalogue: list[str]) -> bool:
    """Return whether it is about one of the tools. `tool:read` is about `read`, and `tool:jobs` about each `job_*`."""
    kind, _, subject = section.partition(":")
    if kind != "tool":
        return False
    if subject in catalogue:
        return subject in tools

    word = subject.removesuffix("s")
    hosts_own = set(tools) - set(_our_tools())
    return any(word in tool.split("_") for tool in hosts_own)
