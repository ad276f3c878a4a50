"""The monitor's HTTP API, with a method for each call that the link and the commands make.

It does no I/O of its own. Requests that hold a person's input are not checked here, since the monitor checks them and
its refusal says what is wrong.
"""

import json
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import cache
from typing import Any, TypeVar
from urllib.parse import quote, urlencode

from pydantic import TypeAdapter, ValidationError

from runtend.errors import NotFoundError, RefusedError, UnreachableError
from runtend.protocol.checks import Verdict
from runtend.protocol.destinations import Destination
from runtend.protocol.events import Accepted, Seconds
from runtend.protocol.feedback import Feedback, Rating
from runtend.protocol.filters import Filter, SessionFilter, WatchFilter
from runtend.protocol.judging import HostAnswer
from runtend.protocol.lessons import Lesson, LessonPage, Project, Search, Sharing
from runtend.protocol.members import Holdings, ListedToken, NewToken, StartedAfresh, TokenRequest
from runtend.protocol.messages import Mail, Message, Poll, Reminding
from runtend.protocol.model import Model, as_json
from runtend.protocol.mutes import Mute, MuteRequest
from runtend.protocol.overrides import Preferences
from runtend.protocol.status import Forgotten, Glance, Overview, SessionPage, SessionStatus, WatchPage, WatchStatus
from runtend.text.display import brief

T = TypeVar("T")

JUDGE_TEST_WAIT_S = 620  # A little more than the longest `judge.timeout_s`.
DESTINATION_TEST_WAIT_S = 30
MAX_DETAIL_CHARS = 1500  # A refusal may list every kind of trouble.
NOT_FOUND = 404
TRY_AGAIN = (408, 429)
NOT_OURS = "the answer is not runtend's"


@dataclass(frozen=True)
class ApiRequest:
    method: str
    path: str  # With its query, and already quoted.
    body: bytes | None = None
    wait_s: Seconds = 0  # How long the monitor may hold its answer back on purpose.


@dataclass(frozen=True)
class ApiResponse:
    status: int
    body: bytes


class MonitorApi:
    """Each call raises `UnreachableError` if asking again may help, and `RefusedError` if the monitor says no."""

    def __init__(self, name: str, send: Callable[[ApiRequest], ApiResponse]) -> None:
        """`name` is what errors call the monitor. `send` carries a request there, or raises `UnreachableError`."""
        self._name = name
        self._send = send

    # What a link calls.

    def ping(self) -> None:
        self._ask(object, ApiRequest("GET", "/livez"))

    def send_batch(self, spool: str, events: Iterable[bytes], *, backlog: bool) -> Accepted:
        """Send a `Batch`. Its events come as the JSON that the spool holds, since to parse them again would be slow."""
        fields = (json.dumps(spool).encode(), json.dumps(backlog).encode(), b",".join(events))
        body = b'{"spool": %s, "backlog": %s, "events": [%s]}' % fields
        return self._ask(Accepted, ApiRequest("POST", "/v1/batches", body))

    def poll(self, poll: Poll) -> Mail:
        return self._ask(Mail, ApiRequest("POST", "/v1/poll", _body(poll), poll.wait_s))

    def answer(self, answer: HostAnswer) -> None:
        self._ask(object, ApiRequest("POST", "/v1/answers", _body(answer)))

    def reminding(self, session: str) -> Reminding:
        return self._ask(Reminding, ApiRequest("GET", f"/v1/sessions/{_quoted(session)}/reminding"))

    def has_concluded(self, watch: str) -> bool:
        """Return whether the watch has an outcome. A job's exit waits for this, so the rest is not parsed."""
        return bool(self._ask(_Conclusion, ApiRequest("GET", f"/v1/watches/{_quoted(watch)}")).outcome)

    # Watches and sessions.

    def user(self) -> str:
        """Return the name that the token belongs to."""
        return self._ask(_Caller, ApiRequest("GET", "/v1/status")).user

    def overview(self, finished: int | None = None) -> Overview:
        """Return the caller's live watches, the latest `finished` ones, and their sessions and mutes."""
        return self._ask(Overview, ApiRequest("GET", "/v1/status" + _query({"finished": finished})))

    def glance(self) -> Glance:
        return self._ask(Glance, ApiRequest("GET", "/v1/glance"))

    def watch(self, watch: str) -> WatchStatus:
        return self._ask(WatchStatus, ApiRequest("GET", f"/v1/watches/{_quoted(watch)}"))

    def session(self, session: str) -> SessionStatus:
        return self._ask(SessionStatus, ApiRequest("GET", f"/v1/sessions/{_quoted(session)}"))

    def find_watches(self, wanted: WatchFilter) -> WatchPage:
        return self._ask(WatchPage, ApiRequest("GET", "/v1/watches" + _query(as_json(wanted))))

    def find_sessions(self, wanted: SessionFilter) -> SessionPage:
        return self._ask(SessionPage, ApiRequest("GET", "/v1/sessions" + _query(as_json(wanted))))

    def dismiss_watch(self, watch: str) -> None:
        self._call(ApiRequest("DELETE", f"/v1/watches/{_quoted(watch)}"))

    def mark_watch_seen(self, watch: str) -> None:
        self._call(ApiRequest("PUT", f"/v1/watches/{_quoted(watch)}/seen"))

    def mark_session_seen(self, session: str) -> None:
        self._call(ApiRequest("PUT", f"/v1/sessions/{_quoted(session)}/seen"))

    def forget_session(self, session: str) -> Forgotten:
        return self._ask(Forgotten, ApiRequest("DELETE", f"/v1/sessions/{_quoted(session)}"))

    def forget_baselines(self) -> int:
        """Delete the caller's baselines, and return how many there were."""
        return self._ask(_ForgottenBaselines, ApiRequest("DELETE", "/v1/baselines")).baselines

    # Messages, ratings and mutes.

    def message(self, message: str) -> Message:
        return self._ask(Message, ApiRequest("GET", f"/v1/messages/{_quoted(message)}"))

    def ratings(self) -> list[Rating]:
        return self._ask(list[Rating], ApiRequest("GET", "/v1/feedback"))

    def rate(self, message: str, *, useful: bool, agent: str | None = None) -> Rating:
        """Rate a message. `agent` is the session that says so, if it is not a person."""
        if useful:
            feedback = Feedback.model_construct(rating="useful", agent=agent)
        else:
            feedback = Feedback.model_construct(rating="wrong", agent=agent)
        return self._ask(Rating, ApiRequest("PUT", f"/v1/feedback/{_quoted(message)}", _body(feedback)))

    def undo_rating(self, message: str) -> Rating:
        return self._ask(Rating, ApiRequest("DELETE", f"/v1/feedback/{_quoted(message)}"))

    def mute(self, seconds: Seconds, *, rule: str | None = None, id: str | None = None) -> list[Mute]:
        """Silence a rule, a watch or session, or a rule in one of them. Return all the caller's mutes."""
        request = MuteRequest.model_construct(rule=rule, id=id, seconds=seconds)
        return self._ask(list[Mute], ApiRequest("PUT", "/v1/mutes", _body(request)))

    # Lessons.

    def lessons(self, limit: int) -> list[Lesson]:
        """Return the caller's own lessons, newest first."""
        return self._ask(list[Lesson], ApiRequest("GET", "/v1/lessons" + _query({"limit": limit})))

    def find_lessons(self, wanted: Filter) -> LessonPage:
        return self._ask(LessonPage, ApiRequest("GET", "/v1/lessons/page" + _query(as_json(wanted))))

    def search_lessons(self, query: str, limit: int = 5) -> list[Lesson]:
        search = Search.model_construct(query=query, limit=limit)
        return self._ask(list[Lesson], ApiRequest("POST", "/v1/lessons/search", _body(search)))

    def forget_lesson(self, lesson: str) -> None:
        self._ask(object, ApiRequest("DELETE", f"/v1/lessons/{_quoted(lesson)}"))

    def projects(self) -> list[Project]:
        return self._ask(list[Project], ApiRequest("GET", "/v1/projects"))

    def share(self, project: str, *, shared: bool) -> None:
        """Start or stop sharing a project, by its id. To be shared, it need not have had a session yet."""
        sharing = Sharing.model_construct(project=project, shared=shared, new=shared)
        self._ask(object, ApiRequest("PUT", "/v1/sharing", _body(sharing)))

    # Preferences, destinations and the judge.

    def preferences(self) -> Preferences:
        return self._ask(Preferences, ApiRequest("GET", "/v1/preferences"))

    def set_preferences(self, chosen: Preferences) -> Preferences:
        return self._ask(Preferences, ApiRequest("PUT", "/v1/preferences", _body(chosen)))

    def destinations(self) -> list[Destination]:
        return self._ask(list[Destination], ApiRequest("GET", "/v1/escalation/destinations"))

    def try_destinations(self, *, send: bool = True, only: str | None = None) -> dict[str, str | None]:
        """Return what is wrong with each of the caller's destinations. Without `send`, only addresses are checked."""
        path = "/v1/escalation/test" + _query({"send": send, "only": only})
        return self._ask(dict[str, str | None], ApiRequest("POST", path, wait_s=DESTINATION_TEST_WAIT_S))

    def try_judge(self) -> Verdict:
        return self._ask(Verdict, ApiRequest("POST", "/v1/judge/test", wait_s=JUDGE_TEST_WAIT_S))

    # Tokens and members. All but the login code need an admin's token.

    def new_login_code(self) -> str:
        """Return a code that opens the dashboard once."""
        return self._ask(_LoginCode, ApiRequest("POST", "/v1/logins")).code

    def create_token(self, name: str, *, admin: bool = False, label: str = "") -> NewToken:
        request = as_json(TokenRequest.model_construct(name=name, admin=admin, label=label))
        request["inherit"] = True  # Without it, an earlier release's monitor deletes what the name had.
        return self._ask(NewToken, ApiRequest("POST", "/v1/tokens", _body(request)))

    def tokens(self) -> list[ListedToken]:
        return self._ask(list[ListedToken], ApiRequest("GET", "/v1/tokens"))

    def revoke_tokens(self, name_or_id: str) -> list[ListedToken]:
        return self._ask(list[ListedToken], ApiRequest("DELETE", f"/v1/tokens/{_quoted(name_or_id)}"))

    def holdings(self, name: str) -> Holdings:
        return self._ask(Holdings, ApiRequest("GET", f"/v1/members/{_quoted(name)}"))

    def start_afresh(self, name: str, confirm: str) -> StartedAfresh:
        path = f"/v1/members/{_quoted(name)}" + _query({"confirm": confirm})
        return self._ask(StartedAfresh, ApiRequest("DELETE", path))

    def _call(self, request: ApiRequest) -> ApiResponse:
        response = self._send(request)
        if response.status >= 300:
            raise self._failure(response)
        return response

    def _ask(self, expected: type[T], request: ApiRequest) -> T:
        response = self._call(request)
        kind: Any = expected  # mypy does not know that a class can be a cache's key.
        try:
            # Fields that only a newer monitor knows are kept, so that `--json` can show them.
            answer: T = _parser(kind).validate_json(response.body, extra="allow")
        except ValidationError:
            raise UnreachableError(f"cannot use {self._name}: {NOT_OURS} ({response.status})") from None
        return answer

    def _failure(self, response: ApiResponse) -> RefusedError | UnreachableError:
        try:
            problem = _Problem.model_validate_json(response.body)
        except ValidationError:  # Such as a proxy's page.
            problem = _Problem()
        words = f"{brief(str(problem.detail), MAX_DETAIL_CHARS)} ({response.status})"

        if response.status == NOT_FOUND:
            return NotFoundError(f"{self._name} refused: {words}", response.status)
        if 400 <= response.status < 500 and response.status not in TRY_AGAIN:
            return RefusedError(f"{self._name} refused: {words}", response.status, problem.bad_events)
        return UnreachableError(f"cannot use {self._name}: {words}")


class _Problem(Model):
    detail: Any = NOT_OURS
    bad_events: frozenset[int] = frozenset()


class _Conclusion(Model):
    outcome: str | None


class _Caller(Model):
    user: str


class _ForgottenBaselines(Model):
    baselines: int


class _LoginCode(Model):
    code: str


@cache
def _parser(expected: Any) -> TypeAdapter[Any]:
    return TypeAdapter(expected)


def _body(content: Model | dict[str, Any]) -> bytes:
    return json.dumps(as_json(content)).encode()


def _quoted(name: str) -> str:
    if name in (".", ".."):  # These would lead to another of the monitor's addresses.
        return name.replace(".", "%2E")
    return quote(name, safe="")


def _query(parameters: Mapping[str, object]) -> str:
    given = {name: value for name, value in parameters.items() if value is not None}
    if not given:
        return ""
    return f"?{urlencode(given)}"
