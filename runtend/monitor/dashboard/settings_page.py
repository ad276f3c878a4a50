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
from runtend.monitor.dashboard.settings_form import MINE, MY_DESTINATIONS, Draft, Edit, as_list, as_text, shown, ticked
from runtend.protocol.checks import Verdict
from runtend.protocol.overrides import Preferences
from runtend.protocol.settings import Settings
from runtend.system.settings_file import file_problem
from runtend.text.display import brief

router = APIRouter(prefix="/settings", route_class=PageRoute)

MODES = ("observe", "act")
CHOICES = {"mode": MODES, "surface.promote_on": ("either", "tool-call", "assistant-message")}
MY_SWITCHES = {"surface.enabled": "Smaller tool surface in DSH", "surface.lean": "Lean tool families"}


class SettingsNote(BaseModel):
    draft: Draft = Draft()
    good: str = ""
    bad: str = ""


async def _form(request: Request) -> FormData:
    return await request.form()


Fields = Annotated[FormData, Depends(_form)]


@router.get("")
def settings_page(visitor: LoggedIn, monitor: TheMonitor) -> Response:
    return _show(visitor, monitor, monitor.store.page_notes.take(visitor.cookie, SettingsNote) or SettingsNote())


@router.post("")
def save(visitor: CsrfChecked, form: Fields, monitor: TheMonitor) -> Response:
    draft = Draft.of(form)
    if draft.changes_the_teams:
        _require_admin(visitor)
    settings = monitor.settings()
    current = _in_force(visitor, monitor, settings)
    if overtaken := _catch_up(draft, current):
        bad = f"Nothing was saved: {'; '.join(overtaken)}. Your edits are still in the form; save again to apply them."
        return _back(visitor, monitor, SettingsNote(draft=draft, bad=bad))
    try:
        mine = routes.checked_preferences(_my_choices(draft, visitor, monitor), settings)
        if changes := draft.team_changes(settings) | draft.family.as_changes(settings):
            routes.save_settings(changes, {name: current.get(name) for name in changes}, visitor.caller, monitor)
    except HTTPException as refusal:
        return _back(visitor, monitor, SettingsNote(draft=draft, bad=f"Nothing was saved: {refusal.detail}."))
    if any(name.startswith(MINE) for name in draft.edits):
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
        if problem := _judges_problem(verdict, settings):
            note.bad = f"The judge: {problem}."
        else:
            note.good = f"The {verdict.by} judge ({verdict.model}) answered a worker's call"
            note.good += f", using {verdict.tokens} tokens."
    return await run_in_threadpool(_back, visitor, monitor, note)


@router.post("/test-escalation")
def try_my_destinations(visitor: CsrfChecked, form: Fields, monitor: TheMonitor) -> Response:
    note = SettingsNote(draft=Draft.of(form))
    tried = try_these(ticked(form), visitor.caller.name, monitor)
    if not tried:
        note.bad = "Tick a destination first."
    elif problems := [f"{name}: {problem}." for name, problem in tried.items() if problem]:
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


def _judges_problem(verdict: Verdict, settings: Settings) -> str | None:
    if verdict.by != "rules" or verdict.failure:
        return verdict.failure
    if settings.judge.provider == "host":
        return "it is your agent's own model, which the monitor cannot call; `runtend doctor` tries it"
    return "none is set; judge.provider switches one on"


def _in_force(visitor: Visitor, monitor: Monitor, settings: Settings) -> dict[str, Any]:
    """The value of each field, by its name in the form."""
    mine = routes.preferences(visitor.caller, monitor)
    return {
        **changeable(settings),
        **{MINE + name: mine.surface.get(name) for name in MY_SWITCHES},
        "my:mode": mine.mode,
        MY_DESTINATIONS: sorted(mine.destinations(settings)),
    }


def _catch_up(draft: Draft, current: dict[str, Any]) -> list[str]:
    """Words for each edited field that has changed under the page. Its edit now replaces the new value."""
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
    subject = brief(name.replace(MINE, "your "), 80)
    if name not in current:
        return f"{subject} was removed after you opened this page"
    return f'{subject} was changed to "{brief(as_text(current[name]), 200)}" after you opened this page'


def _my_choices(draft: Draft, visitor: Visitor, monitor: Monitor) -> Preferences:
    mine = routes.preferences(visitor.caller, monitor)
    changes: dict[str, Any] = {"surface": dict(mine.surface)}
    if edit := draft.edits.get("my:mode"):
        if edit.text in MODES:
            changes["mode"] = edit.text
        else:
            changes["mode"] = None
    if edit := draft.edits.get(MY_DESTINATIONS):
        changes["escalation"] = as_list(edit.text)
    elif mine.escalation:
        changes["escalation"] = mine.destinations(monitor.settings())  # Without any that are gone.
    for name in MY_SWITCHES:
        if edit := draft.edits.get(MINE + name):
            changes["surface"][name] = edit.text or None
    return mine.model_copy(update=changes)


def _show(visitor: Visitor, monitor: Monitor, note: SettingsNote) -> Response:
    settings = monitor.settings()
    team = routes.team_settings(visitor.caller, monitor)
    current = _in_force(visitor, monitor, settings) | {name: setting.value for name, setting in team.items()}
    mine = routes.preferences(visitor.caller, monitor)

    def field(name: str) -> dict[str, Any]:
        """An edited field keeps what was typed, and what it was typed over. Any other shows what is in force now."""
        text = as_text(current[name])
        edit = note.draft.edits.get(name) or Edit(was=text, text=text)
        return {"name": name, "was": edit.was, "text": edit.text, "edited": name in note.draft.edits}

    groups = defaultdict(list)
    for name in dict.fromkeys([*FIRST, *team]):
        if isinstance(team[name].value, bool):
            choices = ("true", "false")
        else:
            choices = CHOICES.get(name, ())
        about = {"origin": team[name].origin, "choices": choices, "meaning": meaning(name)}
        groups["" if name in FIRST else name.partition(".")[0]].append(field(name) | about)
    return page(
        "settings.html",
        visitor=visitor,
        note=note,
        broken=file_problem(monitor.home),
        first=groups.pop(""),
        groups=groups,
        mode=field("my:mode"),
        only_observes=(mine.mode or settings.mode) != "act",
        switches=[(field(MINE + name), label) for name, label in MY_SWITCHES.items()],
        provider=settings.judge.provider,
        destinations=list(settings.escalation.destinations),
        picked=field(MY_DESTINATIONS),
        picks_own=mine.escalation is not None,
    )
