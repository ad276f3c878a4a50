"""The settings page. It is one form, and every button sends back all that was typed, so no edit is lost.

Each button ends in a redirect, so that reloading the page does nothing a second time.
"""

from collections import defaultdict
from typing import Annotated, Any

from fastapi import APIRouter, Depends, HTTPException, Request, Response
from fastapi.concurrency import run_in_threadpool
from pydantic import BaseModel
from starlette.datastructures import FormData

from runtend.monitor.api.context import Monitor, TheMonitor
from runtend.monitor.api.judge_probe import probe_judge
from runtend.monitor.api.routes import settings as routes
from runtend.monitor.api.routes.destinations import try_these
from runtend.monitor.changeable import changeable
from runtend.monitor.dashboard.login import CsrfChecked, LoggedIn, Visitor
from runtend.monitor.dashboard.render import PageRoute, page, redirect
from runtend.monitor.dashboard.setting_words import FIRST, meaning
from runtend.monitor.dashboard.settings_form import (
    MINE,
    MY_DESTINATIONS,
    MY_MODE,
    Draft,
    Edit,
    as_list,
    as_text,
    shown,
    ticked,
)
from runtend.protocol.checks import Verdict
from runtend.protocol.overrides import Preferences
from runtend.protocol.settings import Settings
from runtend.system.settings_file import file_problem
from runtend.text.display import brief

router = APIRouter(prefix="/settings", route_class=PageRoute)

NAME_CHARS = 80
VALUE_CHARS = 200

MODES = ("observe", "act")
CHOICES = {"mode": MODES, "surface.promote_on": ("either", "tool-call", "assistant-message")}
MY_SWITCHES = {"surface.enabled": "Smaller tool surface in DSH", "surface.lean": "Lean tool families"}


class SettingsNote(BaseModel):
    """What a button leaves for the page that follows it: the edits that were not saved, and good or bad news."""

    draft: Draft = Draft()
    good: str = ""
    bad: str = ""


async def _form(request: Request) -> FormData:
    return await request.form()


Fields = Annotated[FormData, Depends(_form)]


@router.get("")
def settings_page(visitor: LoggedIn, monitor: TheMonitor) -> Response:
    note = monitor.store.page_notes.take(visitor.cookie, SettingsNote)
    return _show(visitor, monitor, note or SettingsNote())


@router.post("")
def save(visitor: CsrfChecked, form: Fields, monitor: TheMonitor) -> Response:
    draft = Draft.of(form)
    if draft.changes_the_teams:
        _require_admin(visitor)
    settings = monitor.settings()
    current = _in_force(visitor, monitor, settings)

    overtaken = _catch_up(draft, current)
    if overtaken:
        bad = f"Nothing was saved: {'; '.join(overtaken)}. Your edits are still in the form; save again to apply them."
        return _back(visitor, monitor, SettingsNote(draft=draft, bad=bad))

    try:
        mine = routes.checked_preferences(_my_choices(draft, visitor, monitor), settings)
        changes = draft.team_changes(settings) | draft.family.as_changes(settings)
        if changes:
            expected = {name: current.get(name) for name in changes}
            routes.save_settings(changes, expected, visitor.caller, monitor)
    except HTTPException as refusal:
        return _back(visitor, monitor, SettingsNote(draft=draft, bad=f"Nothing was saved: {refusal.detail}."))
    if draft.changes_my_own:
        monitor.store.overrides.set_preferences(visitor.caller.name, mine)

    if draft.is_empty:
        good = "Nothing was edited, so nothing has changed."
    else:
        good = "Saved. It is in force now."
    return _back(visitor, monitor, SettingsNote(good=good))


@router.post("/reset")
def reset(visitor: CsrfChecked, form: Fields, monitor: TheMonitor) -> Response:
    name = str(form.get("reset", ""))
    if name != MY_DESTINATIONS:
        _require_admin(visitor)
    draft = Draft.of(form)
    current = _in_force(visitor, monitor, monitor.settings())
    if name not in current or as_text(current[name]) != shown(form, name):
        return _back(visitor, monitor, SettingsNote(draft=draft, bad=f"Nothing was reset: {_news(name, current)}."))

    if name == MY_DESTINATIONS:
        mine = routes.preferences(visitor.caller, monitor)
        monitor.store.overrides.set_preferences(visitor.caller.name, mine.model_copy(update={"escalation": None}))
        good = "Your choice of destinations was reset."
    else:
        routes.save_settings({name: None}, {name: current[name]}, visitor.caller, monitor)
        good = f"{name} was reset."
    draft.edits.pop(name, None)
    return _back(visitor, monitor, SettingsNote(draft=draft, good=good))


@router.post("/test-judge")
async def try_the_judge(visitor: CsrfChecked, form: Fields, monitor: TheMonitor) -> Response:
    note = SettingsNote(draft=Draft.of(form))
    if note.draft.changes_the_teams:
        _require_admin(visitor)
    settings = await run_in_threadpool(monitor.settings)
    try:
        changes = routes.checked_changes(note.draft.team_changes(settings, "judge."), settings)
        verdict = await probe_judge(visitor.caller.name, monitor, changes)
    except HTTPException as refusal:
        note.bad = f"The test failed: {refusal.detail}."
    else:
        _note_verdict(note, verdict, settings)
    return await run_in_threadpool(_back, visitor, monitor, note)


@router.post("/test-escalation")
def try_my_destinations(visitor: CsrfChecked, form: Fields, monitor: TheMonitor) -> Response:
    note = SettingsNote(draft=Draft.of(form))
    tried = try_these(ticked(form), visitor.caller.name, monitor)
    problems = [f"{name}: {problem}." for name, problem in tried.items() if problem]
    if not tried:
        note.bad = "Tick a destination first."
    elif problems:
        note.bad = " ".join(problems)
    else:
        note.good = f"A test went to {', '.join(tried)}."
    return _back(visitor, monitor, note)


def _require_admin(visitor: Visitor) -> None:
    if not visitor.caller.admin:
        raise HTTPException(403, "only an admin can change the team's settings")


def _back(visitor: Visitor, monitor: Monitor, note: SettingsNote) -> Response:
    monitor.store.page_notes.leave(visitor.cookie, note)
    return redirect(router.prefix)


def _note_verdict(note: SettingsNote, verdict: Verdict, settings: Settings) -> None:
    problem = _judges_problem(verdict, settings)
    if problem:
        note.bad = f"The judge: {problem}."
        return
    judge = f"The {verdict.by} judge ({verdict.model})"
    note.good = f"{judge} answered a worker's call, using {verdict.tokens} tokens."


def _judges_problem(verdict: Verdict, settings: Settings) -> str | None:
    if verdict.by != "rules" or verdict.failure:
        return verdict.failure
    if settings.judge.provider == "host":
        return "it is your agent's own model, which the monitor cannot call; `runtend doctor` tries it"
    return "none is set; judge.provider switches one on"


def _in_force(visitor: Visitor, monitor: Monitor, settings: Settings) -> dict[str, Any]:
    """Return the value of each field, by its name in the form."""
    mine = routes.preferences(visitor.caller, monitor)
    return {
        **changeable(settings),
        **{MINE + name: mine.surface.get(name) for name in MY_SWITCHES},
        MY_MODE: mine.mode,
        MY_DESTINATIONS: sorted(mine.destinations(settings)),
    }


def _catch_up(draft: Draft, current: dict[str, Any]) -> list[str]:
    """Return words for each edited field that someone else has changed since the page was opened.

    The draft is brought up to date, so that saving it again replaces the new value.
    """
    overtaken = []
    for name, edit in list(draft.edits.items()):
        if name not in current:
            overtaken.append(_news(name, current))
            del draft.edits[name]
        elif as_text(current[name]) not in (edit.was, edit.text):
            overtaken.append(_news(name, current))
            edit.was = as_text(current[name])
    return overtaken


def _news(name: str, current: dict[str, Any]) -> str:
    """Return the words for what has happened to a field since the page was opened."""
    subject = brief(name.replace(MINE, "your "), NAME_CHARS)
    if name not in current:
        return f"{subject} was removed after you opened this page"
    return f'{subject} was changed to "{brief(as_text(current[name]), VALUE_CHARS)}" after you opened this page'


def _my_choices(draft: Draft, visitor: Visitor, monitor: Monitor) -> Preferences:
    """Return the member's preferences, with their edits made."""
    mine = routes.preferences(visitor.caller, monitor)
    changes: dict[str, Any] = {"surface": dict(mine.surface)}
    edits = draft.edits

    if MY_MODE in edits:
        changes["mode"] = None
        if edits[MY_MODE].text in MODES:
            changes["mode"] = edits[MY_MODE].text

    if MY_DESTINATIONS in edits:
        changes["escalation"] = as_list(edits[MY_DESTINATIONS].text)
    elif mine.escalation:
        changes["escalation"] = mine.destinations(monitor.settings())  # This drops any that no longer exist.

    for name in MY_SWITCHES:
        if MINE + name in edits:
            changes["surface"][name] = edits[MINE + name].text or None
    return mine.model_copy(update=changes)


def _show(visitor: Visitor, monitor: Monitor, note: SettingsNote) -> Response:
    settings = monitor.settings()
    team = routes.team_settings(visitor.caller, monitor)
    mine = routes.preferences(visitor.caller, monitor)
    current = _in_force(visitor, monitor, settings)

    def my_field(name: str) -> dict[str, Any]:
        return _field(name, current[name], note.draft)

    groups = defaultdict(list)
    for name, setting in team.items():
        if name not in FIRST:
            section, _, _ = name.partition(".")
            groups[section].append(_team_field(name, setting, note.draft))

    return page(
        "settings.html",
        visitor=visitor,
        note=note,
        broken=file_problem(monitor.home),
        first=[_team_field(name, team[name], note.draft) for name in FIRST],
        groups=groups,
        mode=my_field(MY_MODE),
        only_observes=(mine.mode or settings.mode) != "act",
        switches=[(my_field(MINE + name), label) for name, label in MY_SWITCHES.items()],
        provider=settings.judge.provider,
        destinations=list(settings.escalation.destinations),
        picked=my_field(MY_DESTINATIONS),
        picks_own=mine.escalation is not None,
    )


def _field(name: str, value: Any, draft: Draft) -> dict[str, Any]:
    """An edited field keeps what was typed, and what it was typed over. Any other shows what is in force now."""
    text = as_text(value)
    edit = draft.edits.get(name, Edit(was=text, text=text))
    return {"name": name, "was": edit.was, "text": edit.text, "edited": name in draft.edits}


def _team_field(name: str, setting: routes.Setting, draft: Draft) -> dict[str, Any]:
    choices: tuple[str, ...]
    if isinstance(setting.value, bool):
        choices = ("true", "false")
    else:
        choices = CHOICES.get(name, ())
    about = {"origin": setting.origin, "choices": choices, "meaning": meaning(name)}
    return _field(name, setting.value, draft) | about
