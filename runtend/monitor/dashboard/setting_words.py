"""What the settings page says of each setting. A rule's words are in its own file."""

from runtend.detect.all_rules import RULES

# Those that the page shows at its top, in this order.
FIRST = {
    "mode": (
        "For agents that have no mode of their own. With act, they get reminders and steers. With observe, those are "
        "only recorded"
    ),
    "escalation.needs_you_s": "Seconds for which an agent may wait for its person before they are told. 0 is for never",
    "escalation.unseen_after_s": (
        "Seconds for which an agent may leave a reminder unseen before its owner is told. With no agent there, at "
        "most 60"
    ),
    "escalation.open_after_s": "Seconds for which a job's trouble may go on before its owner is told",
    "escalation.notify_over_s": "Tell of the end of every job that ran for at least this many seconds. 0 is for none",
    "supervisor.enabled": "Steer agents that go round in circles, or pass a limit on tokens or minutes",
    "supervisor.max_steers": "The most steers that one session gets for going round in circles",
    "supervisor.cooldown_s": "The fewest seconds between two such steers",
    "judge.model": "The model that judges. Empty is for the provider's own choice",
    "judge.daily_tokens": (
        "The most tokens that the judge may use in a UTC day for the whole team, or unlimited. An agent's own model "
        "is not counted"
    ),
    "memory.enabled": "Remember what fixed an error, and recall it when the error comes back",
}
_OTHERS = {
    "watch.first_check_s": "Seconds from a job's start to its first check",
    "watch.stop_threshold": (
        "The score, up to 1, at which the jev judge stops a job, if the job and watch.allow_auto_stop allow it"
    ),
    "judge.timeout_s": "Seconds to wait for the judge's answer. An agent's own model gets four times as long",
    "judge.evidence_chars": "The most characters of evidence that the judge is shown in one check",
    "judge.calls_per_minute": "The most calls to the judge in a minute for the whole team",
    "judge.daily_calls": "The most calls in a UTC day for the whole team, or unlimited",
    "judge.user_daily_calls": "The most calls in a UTC day for one member, or unlimited",
    "judge.user_daily_tokens": "The most tokens in a UTC day for one member, or unlimited",
    "supervisor.min_events": "Events that must pass between two steers",
    "supervisor.max_tokens": (
        "Tokens since its user last spoke, past which an agent is steered once and the user is told. 0 is for no limit"
    ),
    "supervisor.max_minutes": (
        "Minutes since its user last spoke, past which an agent is steered once and the user is told. 0 is for no limit"
    ),
    "surface.enabled": "Show DSH's model fewer tools and a shorter prompt",
    "surface.presets": "The DSH presets that this applies to",
    "surface.start_minimal": (
        "Begin each session like the minimal preset. The settings from here to max_tokens need this"
    ),
    "surface.first_tools": "The tools that a session starts with",
    "surface.real_tools": "Until promotion, use the minimal preset's own forms of those tools",
    "surface.editor": "Offer DSH's editor tool after promotion",
    "surface.discovery_tools": "The tools that find and unlock the others",
    "surface.promote_on": "What ends the minimal start, which is called promotion",
    "surface.persona": "The persona in the system prompt, before and after promotion",
    "surface.suppress_sections": "Leave DSH's guidance out of the prompt",
    "surface.suppress_runtime_context": "Leave the runtime context out",
    "surface.strip": "Injected messages to leave out. agent-instructions is AGENTS.md",
    "surface.restore_stripped": "Bring those back after the first reply",
    "surface.max_tokens": "The most tokens in the first reply. 0 is for no limit",
    "surface.lean": "Hide families of tools until they are asked for",
    "memory.idle_s": (
        "Seconds for which a session must be idle before its lessons are gathered, unless it has ended or finished "
        "its to-do list"
    ),
    "memory.cooldown_s": "The fewest seconds between two gatherings, unless the session has ended or asks for one",
    "escalation.lost_after_s": (
        "Seconds without contact with a job before its owner is told. Not for laptops, or jobs that nobody asked to "
        "watch"
    ),
}
_OF_A_FAMILY = {
    "hidden": "With lean on, hide the {} family until it is asked for",
    "tools": "The tools of the {} family",
    "keywords": "Words that unlock the {} family",
}
_WHAT_A_RULE_DOES = {"watch": "Report", "supervisor": "Steer on"}


def meaning(name: str) -> str:
    """Return the words for the setting with this dotted name."""
    if name in FIRST:
        return FIRST[name]
    if name in _OTHERS:
        return _OTHERS[name]

    section, *_, subject, field = name.split(".")
    if section == "surface":
        return _OF_A_FAMILY[field].format(subject)

    rule = RULES[section][subject]
    if field == "enabled":
        return f"{_WHAT_A_RULE_DOES[section]} {rule.FINDS}"
    description = type(rule.DEFAULTS).model_fields[field].description or field
    return f"{description}, for {rule.FINDS}"
